#include "compress.h"

enum { HASH_BITS = 14, NO_POSITION = -1 };

typedef struct {
  const uint8_t *input;
  size_t size;
  int32_t head[1 << HASH_BITS];
  int32_t previous[WINDOW_SIZE];
} Matcher;

typedef struct {
  size_t length, distance;
} Match;

static inline uint32_t hash_at(const uint8_t *bytes) {
  uint32_t word;
  memcpy(&word, bytes, sizeof word);
  return word * 2654435761u >> (32 - HASH_BITS);
}

static inline size_t common_prefix(const uint8_t *a, const uint8_t *b, size_t limit) {
  size_t length = 0;
  for (; length + 8 <= limit; length += 8) {
    uint64_t x, y;
    memcpy(&x, a + length, 8);
    memcpy(&y, b + length, 8);
    if (x != y)
      return length + __builtin_ctzll(x ^ y) / 8;
  }
  while (length < limit && a[length] == b[length])
    length++;
  return length;
}

static inline void remember(Matcher *matcher, size_t from, size_t to) {
  for (size_t at = from; at < to && at + MIN_MATCH <= matcher->size; at++) {
    uint32_t hash = hash_at(matcher->input + at);
    matcher->previous[at % WINDOW_SIZE] = matcher->head[hash];
    matcher->head[hash] = (int32_t)at;
  }
}

static inline Match longest_match(const Matcher *matcher, size_t at, int tries) {
  Match best = {0, 0};
  if (at + MIN_MATCH > matcher->size)
    return best;
  size_t limit = matcher->size - at < MAX_MATCH ? matcher->size - at : MAX_MATCH;
  const uint8_t *here = matcher->input + at;
  int32_t candidate = matcher->head[hash_at(here)];
  for (; tries > 0 && candidate != NO_POSITION && at - candidate < WINDOW_SIZE; tries--) {
    const uint8_t *there = matcher->input + candidate;
    if (there[best.length] == here[best.length]) {
      size_t length = common_prefix(there, here, limit);
      if (length > best.length)
        best = (Match){length, at - candidate};
      if (length == limit)
        break;
    }
    candidate = matcher->previous[candidate % WINDOW_SIZE];
  }
  return best;
}

static size_t tokenize_greedy(Matcher *matcher, int tries, Token *tokens) {
  size_t count = 0;
  for (size_t at = 0; at < matcher->size;) {
    Match match = longest_match(matcher, at, tries);
    size_t step = match.length >= MIN_MATCH ? match.length : 1;
    tokens[count++] =
        step > 1 ? (Token){match.length, match.distance} : (Token){matcher->input[at], 0};
    remember(matcher, at, at + step);
    at += step;
  }
  return count;
}

/* Gives up a match when the next byte starts a longer one. */
static size_t tokenize_lazy(Matcher *matcher, int tries, Token *tokens) {
  size_t count = 0, at = 0;
  Match match = longest_match(matcher, 0, tries);
  while (at < matcher->size) {
    remember(matcher, at, at + 1);
    Match next = longest_match(matcher, at + 1, tries);
    if (match.length < MIN_MATCH || next.length > match.length) {
      tokens[count++] = (Token){matcher->input[at++], 0};
      match = next;
      continue;
    }
    tokens[count++] = (Token){match.length, match.distance};
    remember(matcher, at + 1, at + match.length);
    at += match.length;
    match = longest_match(matcher, at, tries);
  }
  return count;
}

/* Finds the cheapest path through the input under estimated bit costs. */
static size_t tokenize_optimal(Matcher *matcher, int tries, Token *tokens) {
  enum { LITERAL_COST = 7, MATCH_COST = 11 };
  size_t size = matcher->size;
  uint32_t *cost = resize_or_abort(NULL, size + 1, sizeof *cost);
  Token *arrival = resize_or_abort(NULL, size + 1, sizeof *arrival);
  cost[0] = 0;
  for (size_t at = 1; at <= size; at++)
    cost[at] = UINT32_MAX;
  for (size_t at = 0; at < size; at++) {
    if (cost[at] + LITERAL_COST < cost[at + 1]) {
      cost[at + 1] = cost[at] + LITERAL_COST;
      arrival[at + 1] = (Token){matcher->input[at], 0};
    }
    Match match = longest_match(matcher, at, tries);
    for (size_t length = MIN_MATCH; length <= match.length; length++) {
      uint32_t total = cost[at] + MATCH_COST + 31 - __builtin_clz(match.distance);
      if (total < cost[at + length]) {
        cost[at + length] = total;
        arrival[at + length] = (Token){length, match.distance};
      }
    }
    remember(matcher, at, at + 1);
  }
  size_t count = 0;
  for (size_t at = size; at > 0; at -= arrival[at].distance ? arrival[at].value : 1)
    tokens[count++] = arrival[at];
  for (size_t i = 0; i < count / 2; i++) {
    Token first = tokens[i];
    tokens[i] = tokens[count - 1 - i];
    tokens[count - 1 - i] = first;
  }
  free(arrival);
  free(cost);
  return count;
}

size_t lz_tokenize(const uint8_t *input, size_t size, Level level, Token *tokens) {
  Matcher *matcher = resize_or_abort(NULL, 1, sizeof *matcher);
  matcher->input = input;
  matcher->size = size;
  for (size_t i = 0; i < 1 << HASH_BITS; i++)
    matcher->head[i] = NO_POSITION;
  size_t count = level == LEVEL_FAST      ? tokenize_greedy(matcher, 2, tokens)
                 : level == LEVEL_DEFAULT ? tokenize_lazy(matcher, 32, tokens)
                                          : tokenize_optimal(matcher, 256, tokens);
  free(matcher);
  return count;
}
