#include "compress.h"

typedef struct {
  uint32_t weight[2 * LITERAL_SYMBOLS];
  int16_t parent[2 * LITERAL_SYMBOLS];
  int16_t heap[LITERAL_SYMBOLS];
  int heap_size;
} Forest;

static inline bool lighter(const Forest *forest, int a, int b) {
  return forest->weight[a] != forest->weight[b] ? forest->weight[a] < forest->weight[b] : a < b;
}

static inline void push_tree(Forest *forest, int node, uint32_t weight) {
  forest->weight[node] = weight;
  forest->parent[node] = -1;
  int at = forest->heap_size++;
  for (; at > 0 && lighter(forest, node, forest->heap[(at - 1) / 2]); at = (at - 1) / 2)
    forest->heap[at] = forest->heap[(at - 1) / 2];
  forest->heap[at] = node;
}

static inline int pop_lightest(Forest *forest) {
  int top = forest->heap[0], last = forest->heap[--forest->heap_size], at = 0;
  for (int child = 1; child < forest->heap_size; child = 2 * at + 1) {
    if (child + 1 < forest->heap_size &&
        lighter(forest, forest->heap[child + 1], forest->heap[child]))
      child++;
    if (!lighter(forest, forest->heap[child], last))
      break;
    forest->heap[at] = forest->heap[child];
    at = child;
  }
  forest->heap[at] = last;
  return top;
}

/* Fails when a code is too long; a larger shift flattens the tree. */
static bool assign_lengths(const uint32_t *frequencies, int count, int shift, uint8_t *lengths) {
  Forest forest;
  forest.heap_size = 0;
  for (int symbol = 0; symbol < count; symbol++)
    if (frequencies[symbol])
      push_tree(&forest, symbol, (frequencies[symbol] >> shift) + 1);
  for (int node = count; forest.heap_size > 1; node++) {
    int left = pop_lightest(&forest), right = pop_lightest(&forest);
    forest.parent[left] = forest.parent[right] = node;
    push_tree(&forest, node, forest.weight[left] + forest.weight[right]);
  }
  for (int symbol = 0; symbol < count; symbol++) {
    int depth = 0;
    if (frequencies[symbol]) {
      for (int node = symbol; forest.parent[node] >= 0; node = forest.parent[node])
        depth++;
      if (depth == 0)
        depth = 1; /* Even a lone symbol takes a bit. */
    }
    if (depth > MAX_CODE_BITS)
      return false;
    lengths[symbol] = depth;
  }
  return true;
}

static inline uint16_t reverse_bits(unsigned code, int length) {
  unsigned reversed = 0;
  for (int bit = 0; bit < length; bit++)
    reversed = reversed << 1 | (code >> bit & 1);
  return reversed;
}

/* Codes are reversed because the stream is read from its low bits. */
static inline bool assign_codes(const uint8_t *lengths, int count, uint16_t *codes) {
  unsigned used[MAX_CODE_BITS + 1] = {0}, next[MAX_CODE_BITS + 1], code = 0;
  for (int symbol = 0; symbol < count; symbol++)
    used[lengths[symbol]]++;
  for (int length = 1; length <= MAX_CODE_BITS; length++) {
    next[length] = code;
    if (code + used[length] > 1u << length)
      return false;
    code = (code + used[length]) << 1;
  }
  for (int symbol = 0; symbol < count; symbol++)
    if (lengths[symbol])
      codes[symbol] = reverse_bits(next[lengths[symbol]]++, lengths[symbol]);
  return true;
}

void huffman_build_encoder(Encoder *encoder, const uint32_t *frequencies, int count) {
  int shift = 0;
  while (!assign_lengths(frequencies, count, shift, encoder->lengths))
    shift++;
  assign_codes(encoder->lengths, count, encoder->codes);
}

bool huffman_build_decoder(Decoder *decoder, const uint8_t *lengths, int count) {
  uint16_t codes[LITERAL_SYMBOLS];
  if (!assign_codes(lengths, count, codes))
    return false;
  memset(decoder, 0, sizeof *decoder);
  int placed = 0;
  for (int length = 1; length <= MAX_CODE_BITS; length++)
    for (int symbol = 0; symbol < count; symbol++) {
      if (lengths[symbol] != length)
        continue;
      decoder->count_by_length[length]++;
      decoder->symbols[placed++] = symbol;
      if (length <= FAST_BITS)
        for (int slot = codes[symbol]; slot < 1 << FAST_BITS; slot += 1 << length)
          decoder->fast[slot] = symbol << 4 | length;
    }
  return true;
}
