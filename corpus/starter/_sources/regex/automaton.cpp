#include "regex.h"

namespace regex {
namespace {

constexpr size_t maxStates = 4096;

// Numbers distinct rows in order of first appearance.
template <class T> struct Numbering {
  Vector<Vector<T>> rows;

  int numberOf(Vector<T> row) {
    for (size_t i = 0; i < rows.size(); i++)
      if (memcmp(rows[i].begin(), row.begin(), row.size() * sizeof(T)) == 0)
        return int(i);
    if (rows.size() == maxStates)
      throw PatternError("too many states");
    rows.push(move(row));
    return int(rows.size() - 1);
  }
};

// Marks the instructions that pending reaches without consuming a byte.
Vector<bool> closure(const Program &program, Vector<int> pending, bool atStart, bool atEnd) {
  Vector<bool> reached(program.code.size());
  while (!pending.empty()) {
    int pc = pending.pop();
    if (reached[pc])
      continue;
    reached[pc] = true;
    const Instruction &instruction = program.code[pc];
    Op op = instruction.op;
    if (op == Op::Fork)
      pending.push(instruction.second);
    if (op == Op::Fork || op == Op::Jump)
      pending.push(instruction.first);
    if (op == Op::Save || (op == Op::AtStart && atStart) || (op == Op::AtEnd && atEnd))
      pending.push(pc + 1);
  }
  return reached;
}

template <class Passes>
Vector<int> advance(const Program &program, const Vector<bool> &state, Passes passes) {
  Vector<int> targets;
  for (size_t pc = 0; pc < state.size(); pc++)
    if (state[pc] && passes(program.code[pc]))
      targets.push(int(pc + 1));
  return targets;
}

} // namespace

Automaton::Automaton(const Program &program) {
  classifyBytes(program);
  explore(program);
  minimize();
}

// Neighbouring bytes that no set tells apart share a column of the table.
void Automaton::classifyBytes(const Program &program) {
  for (int byte = 1; byte < 256; byte++) {
    bool boundary = false;
    for (const ByteSet &set : program.sets)
      boundary |= set.has(byte) != set.has(byte - 1);
    classes += boundary;
    classOf[byte] = classes - 1;
  }
}

void Automaton::explore(const Program &program) {
  Numbering<bool> states;
  states.numberOf(closure(program, Vector<int>(1), true, false));
  for (size_t number = 0; number < states.rows.size(); number++) {
    Vector<bool> state = states.rows[number];
    Vector<int> pastEnd =
        advance(program, state, [](const Instruction &step) { return step.op == Op::AtEnd; });
    accepting.push(state.back() || closure(program, move(pastEnd), number == 0, true).back());
    for (int byte = 0; byte < 256; byte++) {
      if (byte > 0 && classOf[byte] == classOf[byte - 1])
        continue;
      Vector<int> targets = advance(program, state, [&](const Instruction &step) {
        return step.op == Op::Consume && program.sets[step.first].has(byte);
      });
      transitions.push(states.numberOf(closure(program, move(targets), false, false)));
    }
  }
}

// Splits blocks of states until the members of each behave alike.
void Automaton::minimize() {
  Vector<int> blockOf(accepting.size());
  Numbering<int> blocks;
  size_t before;
  do {
    before = blocks.rows.size();
    blocks = {};
    Vector<int> refined;
    for (size_t state = 0; state < accepting.size(); state++) {
      Vector<int> behaviour;
      for (int column = 0; column < classes; column++)
        behaviour.push(blockOf[transitions[state * classes + column]]);
      behaviour.push(accepting[state]);
      refined.push(blocks.numberOf(move(behaviour)));
    }
    blockOf = move(refined);
  } while (blocks.rows.size() != before);

  accepting.truncate(0);
  transitions.truncate(0);
  for (Vector<int> &behaviour : blocks.rows) {
    accepting.push(behaviour.pop());
    transitions.append(behaviour.begin(), behaviour.end());
  }
}

bool Automaton::matches(const String &text) const {
  int state = 0;
  for (char c : text)
    state = transitions[state * classes + classOf[uint8_t(c)]];
  return accepting[state];
}

} // namespace regex
