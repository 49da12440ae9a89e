// Runs every alternative in lockstep, in order of preference.
#include "regex.h"

namespace regex {
namespace {

struct Thread {
  int pc;
  Captures captures;
};

class Search {
public:
  Search(const Program &program, const String &text)
      : program(program), text(text), length(int(text.size())), lastSeen(program.code.size()) {
    for (int &position : lastSeen)
      position = -1;
  }

  Captures run(int from) {
    Captures unset(2 * program.groups), best;
    for (int &slot : unset)
      slot = -1;
    for (int at = from; at <= length && (best.empty() || !waiting.empty()); at++) {
      if (best.empty())
        schedule(0, unset, at);
      Vector<Thread> running = move(waiting);
      for (Thread &thread : running) {
        const Instruction &instruction = program.code[thread.pc];
        if (instruction.op == Op::Accept) {
          best = move(thread.captures);
          break; // The remaining threads are less preferred.
        }
        if (at < length && program.sets[instruction.first].has(text[at]))
          schedule(thread.pc + 1, move(thread.captures), at + 1);
      }
    }
    return best;
  }

private:
  void schedule(int pc, Captures captures, int at) {
    while (lastSeen[pc] != at) {
      lastSeen[pc] = at;
      const Instruction &instruction = program.code[pc++];
      switch (instruction.op) {
      case Op::Jump: pc = instruction.first; break;
      case Op::Save: captures[instruction.first] = at; break;
      case Op::Fork:
        schedule(instruction.first, captures, at);
        pc = instruction.second;
        break;
      case Op::AtStart:
      case Op::AtEnd:
        if (at != (instruction.op == Op::AtStart ? 0 : length))
          return;
        break;
      case Op::Consume:
      case Op::Accept: return waiting.push({pc - 1, move(captures)});
      }
    }
  }

  const Program &program;
  const String &text;
  int length;
  Vector<int> lastSeen;
  Vector<Thread> waiting;
};

} // namespace

Captures search(const Program &program, const String &text, int from) {
  return Search(program, text).run(from);
}

String replaceAll(const Program &program, const String &text, const char *replacement) {
  String result;
  int copied = 0;
  for (int from = 0;;) {
    Captures match = search(program, text, from);
    if (match.empty())
      break;
    result.append(text.begin() + copied, text.begin() + match[0]);
    for (const char *c = replacement; *c; c++) {
      if (c[0] != '$' || c[1] < '0' || c[1] > '9') {
        result += *c;
        continue;
      }
      int slot = 2 * (*++c - '0');
      if (match.at(slot) >= 0)
        result.append(text.begin() + match[slot], text.begin() + match[slot + 1]);
    }
    copied = match[1];
    from = copied + (match[0] == match[1]);
  }
  result.append(text.begin() + copied, text.end());
  return result;
}

} // namespace regex
