/* A block compressor: LZ77 matching, then canonical Huffman codes. */
#pragma once

#include "libc.h"

enum {
  MIN_MATCH = 4,
  MAX_MATCH = MIN_MATCH + 255,
  WINDOW_SIZE = 1 << 15,
  END_OF_BLOCK = 256,
  FIRST_LENGTH_SYMBOL = 257,
  LITERAL_SYMBOLS = FIRST_LENGTH_SYMBOL + 16,
  DISTANCE_SYMBOLS = 30,
  MAX_CODE_BITS = 15,
  FAST_BITS = 9,
};

typedef struct {
  uint8_t *data;
  size_t size, capacity;
} Buffer;

static inline void buffer_reserve(Buffer *buffer, size_t extra) {
  if (buffer->capacity - buffer->size >= extra)
    return;
  size_t capacity = buffer->capacity ? buffer->capacity : 256;
  while (capacity - buffer->size < extra)
    capacity *= 2;
  buffer->data = resize_or_abort(buffer->data, capacity, 1);
  buffer->capacity = capacity;
}

static inline void buffer_push(Buffer *buffer, uint8_t byte) {
  buffer_reserve(buffer, 1);
  buffer->data[buffer->size++] = byte;
}

/* A literal byte when distance is zero, otherwise a match length. */
typedef struct {
  uint16_t value, distance;
} Token;

typedef enum { LEVEL_FAST, LEVEL_DEFAULT, LEVEL_BEST } Level;

/* tokens needs room for size entries. Returns how many were written. */
size_t lz_tokenize(const uint8_t *input, size_t size, Level level, Token *tokens);

typedef struct {
  uint8_t lengths[LITERAL_SYMBOLS];
  uint16_t codes[LITERAL_SYMBOLS];
} Encoder;

typedef struct {
  uint16_t fast[1 << FAST_BITS]; /* symbol << 4 | length, or 0 for a long code */
  uint16_t count_by_length[MAX_CODE_BITS + 1];
  uint16_t symbols[LITERAL_SYMBOLS];
} Decoder;

void huffman_build_encoder(Encoder *encoder, const uint32_t *frequencies, int count);
bool huffman_build_decoder(Decoder *decoder, const uint8_t *lengths, int count);

void compress(const uint8_t *input, size_t size, Level level, Buffer *output);
bool decompress(const uint8_t *input, size_t size, Buffer *output);

/* Reversible transforms that make particular kinds of data compress better. */

/* residuals needs height * (row_bytes + 1) bytes. */
void filter_image(const uint8_t *pixels, size_t row_bytes, size_t height, size_t pixel_bytes,
                  uint8_t *residuals);
bool unfilter_image(const uint8_t *residuals, size_t row_bytes, size_t height, size_t pixel_bytes,
                    uint8_t *pixels);

/* Burrows-Wheeler, then move-to-front. Undoing it needs the returned row. */
uint32_t sort_block(const uint8_t *input, uint32_t size, uint8_t *output);
bool unsort_block(const uint8_t *input, uint32_t size, uint32_t row, uint8_t *output);
