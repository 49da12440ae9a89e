// Searches for fixed words, which need no program.
#include "regex.h"

namespace regex {

WordFinder::WordFinder(const Vector<String> &words) : states(1) {
  for (size_t word = 0; word < words.size(); word++) {
    int state = 0;
    for (uint8_t byte : words[word]) {
      if (!states[state].next[byte]) {
        states[state].next[byte] = int(states.size());
        states.push({});
      }
      state = states[state].next[byte];
    }
    states[state].word = int(word);
  }

  // Breadth first, so that the state of a suffix is complete before it is used.
  Vector<int> queue(1), suffixOf(states.size());
  for (size_t head = 0; head < queue.size(); head++) {
    int state = queue[head];
    for (int byte = 0; byte < 256; byte++) {
      int &target = states[state].next[byte];
      int suffix = state ? states[suffixOf[state]].next[byte] : 0;
      if (!target) {
        target = suffix;
        continue;
      }
      suffixOf[target] = suffix;
      states[target].shorterWord = states[suffix].word >= 0 ? suffix : states[suffix].shorterWord;
      queue.push(target);
    }
  }
}

Vector<Occurrence> WordFinder::findAll(const String &text) const {
  Vector<Occurrence> found;
  int state = 0, end = 0;
  for (uint8_t byte : text) {
    state = states[state].next[byte];
    end++;
    for (int suffix = state; suffix; suffix = states[suffix].shorterWord)
      if (states[suffix].word >= 0)
        found.push({states[suffix].word, end});
  }
  return found;
}

// Bit i of row e is set when the first i + 1 bytes of the word match with e errors.
template <class Bits>
static Vector<int> findByBits(const String &word, const String &text, int errors) {
  Bits places[256] = {};
  for (size_t i = 0; i < word.size(); i++)
    places[uint8_t(word[i])] |= Bits(1) << i;
  Vector<Bits> rows(errors + 1);
  for (int e = 1; e <= errors; e++)
    rows[e] = rows[e - 1] << 1 | 1;
  Vector<int> ends;
  for (size_t at = 0; at < text.size(); at++) {
    Bits matching = places[uint8_t(text[at])], withError = 0;
    for (Bits &row : rows) {
      Bits before = row;
      row = ((before << 1 | 1) & matching) | withError;
      withError = before | (before | row) << 1 | 1;
    }
    if (rows.back() >> (word.size() - 1) & 1)
      ends.push(int(at + 1));
  }
  return ends;
}

static Vector<int> findByDistances(const String &word, const String &text, int errors) {
  Vector<int> distances(word.size() + 1), ends;
  for (size_t i = 0; i < distances.size(); i++)
    distances[i] = int(i);
  for (size_t at = 0; at < text.size(); at++) {
    int diagonal = 0;
    for (size_t i = 1; i < distances.size(); i++) {
      int changed = diagonal + (word[i - 1] != text[at]);
      diagonal = distances[i];
      distances[i] = min(changed, min(distances[i - 1], distances[i]) + 1);
    }
    if (distances.back() <= errors)
      ends.push(int(at + 1));
  }
  return ends;
}

Vector<int> findApproximate(const String &word, const String &text, int errors) {
  if (errors < 0 || size_t(errors) >= word.size())
    throw PatternError("the word must be longer than the number of errors");
  if (word.size() <= 64)
    return findByBits<uint64_t>(word, text, errors);
  if (word.size() <= 128)
    return findByBits<unsigned __int128>(word, text, errors);
  return findByDistances(word, text, errors);
}

} // namespace regex
