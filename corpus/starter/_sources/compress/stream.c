/* A stream is a series of blocks, each stored or coded, then a checksum. */
#include "compress.h"

enum { BLOCK_SIZE = 1 << 16 };
enum { BLOCK_NONE, BLOCK_STORED, BLOCK_CODED };

static uint32_t adler32(const uint8_t *bytes, size_t size) {
  enum { MODULUS = 65521, BYTES_BEFORE_OVERFLOW = 5552 };
  uint32_t low = 1, high = 0;
  while (size > 0) {
    size_t run = size < BYTES_BEFORE_OVERFLOW ? size : BYTES_BEFORE_OVERFLOW;
    for (size_t i = 0; i < run; i++) {
      low += bytes[i];
      high += low;
    }
    low %= MODULUS;
    high %= MODULUS;
    bytes += run;
    size -= run;
  }
  return high << 16 | low;
}

/* Lengths and distances are a bucket, two per power of two, plus extra bits. */
static inline int bucket_of(unsigned value) {
  if (value < 4)
    return value;
  int top = 31 - __builtin_clz(value);
  return 2 * top + (value >> (top - 1) & 1);
}

static inline int bucket_bits(int bucket) { return bucket < 4 ? 0 : bucket / 2 - 1; }

static inline unsigned bucket_base(int bucket) {
  return bucket < 4 ? bucket : (2 + bucket % 2) << bucket_bits(bucket);
}

typedef struct {
  Buffer *output;
  uint64_t bits;
  int count;
} BitWriter;

static inline void put_bits(BitWriter *writer, uint32_t value, int count) {
  writer->bits |= (uint64_t)value << writer->count;
  for (writer->count += count; writer->count >= 8; writer->count -= 8) {
    buffer_push(writer->output, (uint8_t)writer->bits);
    writer->bits >>= 8;
  }
}

static inline void put_symbol(BitWriter *writer, const Encoder *encoder, int symbol) {
  put_bits(writer, encoder->codes[symbol], encoder->lengths[symbol]);
}

static inline void put_bucketed(BitWriter *writer, const Encoder *encoder, int first,
                                unsigned value) {
  int bucket = bucket_of(value);
  put_symbol(writer, encoder, first + bucket);
  put_bits(writer, value - bucket_base(bucket), bucket_bits(bucket));
}

/* A zero length is followed by the number of zeros after it. */
static inline void put_lengths(BitWriter *writer, const uint8_t *lengths, int count) {
  for (int at = 0; at < count;) {
    put_bits(writer, lengths[at], 4);
    if (lengths[at++])
      continue;
    int run = 0;
    for (; run < 31 && at < count && !lengths[at]; at++)
      run++;
    put_bits(writer, run, 5);
  }
}

static void put_block(BitWriter *writer, const uint8_t *input, size_t size, const Token *tokens,
                      size_t count) {
  uint32_t literal_uses[LITERAL_SYMBOLS] = {[END_OF_BLOCK] = 1};
  uint32_t distance_uses[DISTANCE_SYMBOLS] = {0};
  for (size_t i = 0; i < count; i++) {
    if (tokens[i].distance) {
      literal_uses[FIRST_LENGTH_SYMBOL + bucket_of(tokens[i].value - MIN_MATCH)]++;
      distance_uses[bucket_of(tokens[i].distance - 1)]++;
    } else {
      literal_uses[tokens[i].value]++;
    }
  }
  Encoder literals, distances;
  huffman_build_encoder(&literals, literal_uses, LITERAL_SYMBOLS);
  huffman_build_encoder(&distances, distance_uses, DISTANCE_SYMBOLS);

  size_t estimated_bits = 4 * (LITERAL_SYMBOLS + DISTANCE_SYMBOLS);
  for (int symbol = 0; symbol < LITERAL_SYMBOLS; symbol++)
    estimated_bits += literal_uses[symbol] * literals.lengths[symbol];
  for (int symbol = 0; symbol < DISTANCE_SYMBOLS; symbol++)
    estimated_bits += distance_uses[symbol] * (distances.lengths[symbol] + bucket_bits(symbol));
  if (estimated_bits >= 8 * size) {
    put_bits(writer, BLOCK_STORED, 2);
    put_bits(writer, size - 1, 16);
    for (size_t i = 0; i < size; i++)
      put_bits(writer, input[i], 8);
    return;
  }

  put_bits(writer, BLOCK_CODED, 2);
  put_lengths(writer, literals.lengths, LITERAL_SYMBOLS);
  put_lengths(writer, distances.lengths, DISTANCE_SYMBOLS);
  for (size_t i = 0; i < count; i++) {
    if (tokens[i].distance) {
      put_bucketed(writer, &literals, FIRST_LENGTH_SYMBOL, tokens[i].value - MIN_MATCH);
      put_bucketed(writer, &distances, 0, tokens[i].distance - 1);
    } else {
      put_symbol(writer, &literals, tokens[i].value);
    }
  }
  put_symbol(writer, &literals, END_OF_BLOCK);
}

void compress(const uint8_t *input, size_t size, Level level, Buffer *output) {
  BitWriter writer = {output, 0, 0};
  Token *tokens = resize_or_abort(NULL, BLOCK_SIZE, sizeof *tokens);
  for (size_t at = 0; at < size; at += BLOCK_SIZE) {
    size_t length = size - at < BLOCK_SIZE ? size - at : BLOCK_SIZE;
    put_block(&writer, input + at, length, tokens, lz_tokenize(input + at, length, level, tokens));
  }
  free(tokens);
  put_bits(&writer, BLOCK_NONE, 2);
  put_bits(&writer, adler32(input, size), 32);
  put_bits(&writer, 0, 7); /* Flushes the last byte. */
}

/* Reads zeros past the end; count goes negative once they are consumed. */
typedef struct {
  const uint8_t *next, *end;
  uint64_t bits;
  int count;
} BitReader;

static inline uint32_t peek_bits(BitReader *reader, int count) {
  for (; reader->count < count && reader->next < reader->end; reader->count += 8)
    reader->bits |= (uint64_t)*reader->next++ << reader->count;
  return reader->bits & ((1ull << count) - 1);
}

static inline uint32_t get_bits(BitReader *reader, int count) {
  uint32_t value = peek_bits(reader, count);
  reader->bits >>= count;
  reader->count -= count;
  return value;
}

static inline int get_symbol(BitReader *reader, const Decoder *decoder) {
  unsigned entry = decoder->fast[peek_bits(reader, FAST_BITS)];
  if (entry) {
    get_bits(reader, entry & 15);
    return entry >> 4;
  }
  int offset = 0, skipped = 0;
  for (int length = 1; length <= MAX_CODE_BITS; length++) {
    offset = offset << 1 | get_bits(reader, 1);
    if (offset < decoder->count_by_length[length])
      return decoder->symbols[skipped + offset];
    offset -= decoder->count_by_length[length];
    skipped += decoder->count_by_length[length];
  }
  return -1;
}

static inline size_t get_bucketed(BitReader *reader, int bucket) {
  return bucket_base(bucket) + get_bits(reader, bucket_bits(bucket));
}

static inline bool get_decoder(BitReader *reader, Decoder *decoder, int count) {
  uint8_t lengths[LITERAL_SYMBOLS] = {0};
  for (int at = 0; at < count; at++)
    if (!(lengths[at] = get_bits(reader, 4)))
      at += get_bits(reader, 5);
  return huffman_build_decoder(decoder, lengths, count);
}

static bool get_coded_block(BitReader *reader, Buffer *output) {
  Decoder literals, distances;
  if (!get_decoder(reader, &literals, LITERAL_SYMBOLS) ||
      !get_decoder(reader, &distances, DISTANCE_SYMBOLS))
    return false;
  for (;;) {
    int symbol = get_symbol(reader, &literals);
    if (symbol < 0 || reader->count < 0)
      return false;
    if (symbol == END_OF_BLOCK)
      return true;
    if (symbol < END_OF_BLOCK) {
      buffer_push(output, symbol);
      continue;
    }
    size_t length = MIN_MATCH + get_bucketed(reader, symbol - FIRST_LENGTH_SYMBOL);
    int bucket = get_symbol(reader, &distances);
    if (bucket < 0)
      return false;
    size_t distance = 1 + get_bucketed(reader, bucket);
    if (distance > output->size)
      return false;
    buffer_reserve(output, length);
    uint8_t *to = output->data + output->size;
    const uint8_t *from = to - distance;
    for (size_t i = 0; i < length; i++) /* The two may overlap. */
      to[i] = from[i];
    output->size += length;
  }
}

bool decompress(const uint8_t *input, size_t size, Buffer *output) {
  BitReader reader = {input, input + size, 0, 0};
  output->size = 0;
  while (reader.count >= 0) {
    switch (get_bits(&reader, 2)) {
    case BLOCK_NONE:
      return get_bits(&reader, 32) == adler32(output->data, output->size) && reader.count >= 0;
    case BLOCK_STORED:
      for (size_t left = get_bits(&reader, 16) + 1; left > 0; left--)
        buffer_push(output, get_bits(&reader, 8));
      break;
    case BLOCK_CODED:
      if (!get_coded_block(&reader, output))
        return false;
      break;
    default:
      return false;
    }
  }
  return false;
}
