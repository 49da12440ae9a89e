#include "compress.h"

typedef enum {
  FROM_ZERO,
  FROM_LEFT,
  FROM_ABOVE,
  FROM_AVERAGE,
  FROM_GRADIENT,
  PREDICTORS
} Predictor;

static inline int magnitude(int x) { return x < 0 ? -x : x; }

static inline uint8_t predict(Predictor predictor, const uint8_t *row, const uint8_t *row_above,
                              size_t at, size_t pixel_bytes) {
  int left = at >= pixel_bytes ? row[at - pixel_bytes] : 0;
  int above = row_above ? row_above[at] : 0;
  int corner = row_above && at >= pixel_bytes ? row_above[at - pixel_bytes] : 0;
  int low = left < above ? left : above, high = left < above ? above : left;
  switch (predictor) {
  case FROM_LEFT: return left;
  case FROM_ABOVE: return above;
  case FROM_AVERAGE: return (left + above) / 2;
  case FROM_GRADIENT: return corner >= high ? low : corner <= low ? high : left + above - corner;
  default: return 0;
  }
}

void filter_image(const uint8_t *pixels, size_t row_bytes, size_t height, size_t pixel_bytes,
                  uint8_t *residuals) {
  for (size_t y = 0; y < height; y++) {
    const uint8_t *row = pixels + y * row_bytes, *above = y ? row - row_bytes : NULL;
    Predictor best = FROM_ZERO;
    size_t least = SIZE_MAX;
    for (Predictor predictor = FROM_ZERO; predictor < PREDICTORS; predictor++) {
      size_t error = 0;
      for (size_t x = 0; x < row_bytes; x++)
        error += magnitude((int8_t)(row[x] - predict(predictor, row, above, x, pixel_bytes)));
      if (error < least) {
        least = error;
        best = predictor;
      }
    }
    *residuals++ = best;
    for (size_t x = 0; x < row_bytes; x++)
      *residuals++ = row[x] - predict(best, row, above, x, pixel_bytes);
  }
}

bool unfilter_image(const uint8_t *residuals, size_t row_bytes, size_t height, size_t pixel_bytes,
                    uint8_t *pixels) {
  for (size_t y = 0; y < height; y++) {
    uint8_t *row = pixels + y * row_bytes, *above = y ? row - row_bytes : NULL;
    Predictor predictor = *residuals++;
    if (predictor >= PREDICTORS)
      return false;
    for (size_t x = 0; x < row_bytes; x++)
      row[x] = *residuals++ + predict(predictor, row, above, x, pixel_bytes);
  }
  return true;
}

static inline void counts_to_starts(uint32_t *counts, size_t size) {
  uint32_t total = 0;
  for (size_t i = 0; i < size; i++) {
    uint32_t count = counts[i];
    counts[i] = total;
    total += count;
  }
}

static inline void sort_by_rank(const uint32_t *from, uint32_t *to, uint32_t size,
                                const uint32_t *rank, uint32_t ranks) {
  uint32_t *starts = resize_or_abort(NULL, ranks, sizeof *starts);
  memset(starts, 0, ranks * sizeof *starts);
  for (uint32_t i = 0; i < size; i++)
    starts[rank[i]]++;
  counts_to_starts(starts, ranks);
  for (uint32_t i = 0; i < size; i++)
    to[starts[rank[from[i]]]++] = from[i];
  free(starts);
}

/* Each round doubles the length of the prefix that the order is right for. */
static void sort_rotations(const uint8_t *input, uint32_t size, uint32_t *order) {
  uint32_t *rank = resize_or_abort(NULL, size, 2 * sizeof *rank), *scratch = rank + size;
  uint32_t ranks = 256;
  for (uint32_t i = 0; i < size; i++) {
    rank[i] = input[i];
    scratch[i] = i;
  }
  sort_by_rank(scratch, order, size, rank, ranks);
  for (size_t known = 1; known < size; known *= 2) {
    for (uint32_t i = 0; i < size; i++)
      scratch[i] = order[i] >= known ? order[i] - known : order[i] + size - known;
    sort_by_rank(scratch, order, size, rank, ranks);
    ranks = 1;
    scratch[order[0]] = 0;
    for (uint32_t i = 1; i < size; i++) {
      uint32_t a = order[i - 1], b = order[i];
      ranks += rank[a] != rank[b] || rank[(a + known) % size] != rank[(b + known) % size];
      scratch[b] = ranks - 1;
    }
    if (ranks == size)
      break;
    memcpy(rank, scratch, size * sizeof *rank);
  }
  free(rank);
}

static inline uint8_t move_to_front(uint8_t *recent, int place) {
  uint8_t byte = recent[place];
  for (; place > 0; place--)
    recent[place] = recent[place - 1];
  return recent[0] = byte;
}

uint32_t sort_block(const uint8_t *input, uint32_t size, uint8_t *output) {
  uint32_t *order = resize_or_abort(NULL, size, sizeof *order), row = 0;
  sort_rotations(input, size, order);
  uint8_t recent[256];
  for (int i = 0; i < 256; i++)
    recent[i] = i;
  for (uint32_t i = 0; i < size; i++) {
    if (order[i] == 0)
      row = i;
    uint8_t last = input[(order[i] ? order[i] : size) - 1], place = 0;
    while (recent[place] != last)
      place++;
    move_to_front(recent, place);
    output[i] = place;
  }
  free(order);
  return row;
}

bool unsort_block(const uint8_t *input, uint32_t size, uint32_t row, uint8_t *output) {
  if (row >= size)
    return size == 0;
  uint8_t recent[256], *last = resize_or_abort(NULL, size, 1);
  uint32_t starts[256] = {0}, *following = resize_or_abort(NULL, size, sizeof *following);
  for (int i = 0; i < 256; i++)
    recent[i] = i;
  for (uint32_t i = 0; i < size; i++) {
    last[i] = move_to_front(recent, input[i]);
    starts[last[i]]++;
  }
  counts_to_starts(starts, 256);
  for (uint32_t i = 0; i < size; i++)
    following[starts[last[i]]++] = i;
  for (uint32_t i = 0; i < size; i++) {
    row = following[row];
    output[i] = last[row];
  }
  free(following);
  free(last);
  return true;
}
