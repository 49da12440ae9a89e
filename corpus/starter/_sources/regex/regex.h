// Regular expressions over bytes, matched without backtracking.
#pragma once

#include "support.h"

namespace regex {

using namespace support;

struct ByteSet {
  uint64_t words[4] = {};

  bool has(uint8_t byte) const { return words[byte / 64] >> byte % 64 & 1; }

  ByteSet &add(uint8_t first, uint8_t last) {
    for (int byte = first; byte <= last; byte++)
      words[byte / 64] |= uint64_t(1) << byte % 64;
    return *this;
  }

  void add(const ByteSet &other) {
    for (int i = 0; i < 4; i++)
      words[i] |= other.words[i];
  }

  ByteSet inverted() const { return {{~words[0], ~words[1], ~words[2], ~words[3]}}; }
};

enum class Op { Consume, Fork, Jump, Save, AtStart, AtEnd, Accept };

struct Instruction {
  Op op;
  int first = 0;  // A byte set, a capture slot or the preferred target.
  int second = 0; // The other target of a fork.
};

struct Program {
  Vector<Instruction> code;
  Vector<ByteSet> sets;
  int groups = 1; // Group 0 is the whole match.
};

struct PatternError : Error {
  using Error::Error;
};

Program compile(const char *pattern);

// The start and end of each group, or -1 for one that took no part.
using Captures = Vector<int>;

// Finds the leftmost match at or after from; empty when there is none.
Captures search(const Program &program, const String &text, int from = 0);
// In the replacement, $0 to $9 stand for groups.
String replaceAll(const Program &program, const String &text, const char *replacement);

// A minimal deterministic automaton that tests whole strings.
class Automaton {
public:
  explicit Automaton(const Program &program);
  bool matches(const String &text) const;

private:
  void classifyBytes(const Program &program);
  void explore(const Program &program);
  void minimize();

  uint8_t classOf[256] = {};
  int classes = 1;
  Vector<int> transitions; // A row of classes for each state; state 0 is the start.
  Vector<bool> accepting;
};

struct Occurrence {
  int word, end;
};

// Finds many fixed words in one pass, which is faster than a choice of them.
class WordFinder {
public:
  // The words must be distinct and not empty.
  explicit WordFinder(const Vector<String> &words);
  Vector<Occurrence> findAll(const String &text) const;

private:
  struct State {
    int next[256] = {};
    int word = -1;
    int shorterWord = 0; // The state of the longest word that is a proper suffix.
  };

  Vector<State> states;
};

// Where matches of word end, allowing that many inserted, dropped or changed bytes.
Vector<int> findApproximate(const String &word, const String &text, int errors);

} // namespace regex
