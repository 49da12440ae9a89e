#include "regex.h"

namespace regex {
namespace {

constexpr int unbounded = -1, maxRepeat = 1000;

int here(const Program &program) { return int(program.code.size()); }

int emit(Program &program, Op op, int first = 0) {
  if (here(program) > 100000)
    throw PatternError("pattern too large");
  program.code.push({op, first});
  return here(program) - 1;
}

struct Node {
  virtual ~Node() = default;
  virtual void generate(Program &program) const = 0;
};

struct Step final : Node {
  Op op;
  int operand;

  explicit Step(Op op, int operand = 0) : op(op), operand(operand) {}
  void generate(Program &program) const override { emit(program, op, operand); }
};

struct Sequence final : Node {
  Vector<Owner<Node>> parts;

  void generate(Program &program) const override {
    for (const Owner<Node> &part : parts)
      part->generate(program);
  }
};

struct Choice final : Node {
  Owner<Node> preferred, other;

  Choice(Owner<Node> preferred, Owner<Node> other)
      : preferred(move(preferred)), other(move(other)) {}

  void generate(Program &program) const override {
    int fork = emit(program, Op::Fork, here(program) + 1);
    preferred->generate(program);
    int skip = emit(program, Op::Jump);
    program.code[fork].second = here(program);
    other->generate(program);
    program.code[skip].first = here(program);
  }
};

struct Repeat final : Node {
  Owner<Node> body;
  int least, most;
  bool lazy;

  Repeat(Owner<Node> body, int least, int most, bool lazy)
      : body(move(body)), least(least), most(most), lazy(lazy) {}

  void generate(Program &program) const override {
    for (int i = 0; i < least; i++)
      body->generate(program);
    Vector<int> forks;
    for (int optional = most == unbounded ? 1 : most - least; optional > 0; optional--) {
      forks.push(emit(program, Op::Fork, here(program) + 1));
      body->generate(program);
    }
    if (most == unbounded)
      emit(program, Op::Jump, forks[0]);
    for (int at : forks) {
      Instruction &fork = program.code[at];
      fork.second = here(program);
      if (lazy)
        swap(fork.first, fork.second);
    }
  }
};

class Parser {
public:
  Parser(const char *pattern, Program &program) : next(pattern), program(program) {}

  Owner<Node> group(int number, char closer) {
    Owner<Sequence> saved = make<Sequence>();
    saved->parts.push(make<Step>(Op::Save, 2 * number));
    saved->parts.push(choice());
    saved->parts.push(make<Step>(Op::Save, 2 * number + 1));
    if (!accept(closer))
      throw PatternError("unbalanced parenthesis");
    return saved;
  }

private:
  bool accept(char c) { return *next == c && ++next; }

  uint8_t take() {
    if (!*next)
      throw PatternError("pattern ends too soon");
    return *next++;
  }

  Owner<Node> choice() {
    Owner<Sequence> sequence = make<Sequence>();
    while (*next && *next != '|' && *next != ')')
      sequence->parts.push(repeat());
    if (accept('|'))
      return make<Choice>(move(sequence), choice());
    return sequence;
  }

  Owner<Node> repeat() {
    Owner<Node> body = atom();
    int least = 0, most = unbounded;
    if (accept('+')) {
      least = 1;
    } else if (accept('?')) {
      most = 1;
    } else if (accept('{')) {
      least = most = count();
      if (accept(','))
        most = *next == '}' ? unbounded : count();
      if (!accept('}') || (most != unbounded && most < least))
        throw PatternError("bad repeat count");
    } else if (!accept('*')) {
      return body;
    }
    return make<Repeat>(move(body), least, most, accept('?'));
  }

  int count() {
    const char *start = next;
    int value = 0;
    while (*next >= '0' && *next <= '9' && value <= maxRepeat)
      value = 10 * value + (*next++ - '0');
    if (next == start || value > maxRepeat)
      throw PatternError("bad repeat count");
    return value;
  }

  Owner<Node> atom() {
    switch (uint8_t c = take()) {
    case '(': return group(program.groups++, ')');
    case '^': return make<Step>(Op::AtStart);
    case '$': return make<Step>(Op::AtEnd);
    case '.': return consume(ByteSet().add('\n', '\n').inverted());
    case '[': return consume(accept('^') ? bracket().inverted() : bracket());
    case '\\': return consume(escape());
    case '*':
    case '+':
    case '?':
    case '{': throw PatternError("nothing to repeat");
    default: return consume(ByteSet().add(c, c));
    }
  }

  Owner<Node> consume(const ByteSet &set) {
    program.sets.push(set);
    return make<Step>(Op::Consume, int(program.sets.size() - 1));
  }

  ByteSet escape() {
    uint8_t c = take();
    ByteSet set;
    switch (c | 0x20) {
    case 'd': set.add('0', '9'); break;
    case 's': set.add('\t', '\r').add(' ', ' '); break;
    case 'w': set.add('0', '9').add('A', 'Z').add('a', 'z').add('_', '_'); break;
    default: return set.add(c, c);
    }
    return c >= 'a' ? set : set.inverted();
  }

  ByteSet bracket() {
    ByteSet set;
    do {
      if (accept('\\')) {
        set.add(escape());
        continue;
      }
      uint8_t first = take(), last = first;
      if (next[0] == '-' && next[1] != ']') {
        next++;
        last = take();
      }
      if (last < first)
        throw PatternError("range runs backwards");
      set.add(first, last);
    } while (!accept(']'));
    return set;
  }

  const char *next;
  Program &program;
};

} // namespace

Program compile(const char *pattern) {
  Program program;
  Parser(pattern, program).group(0, '\0')->generate(program);
  emit(program, Op::Accept);
  return program;
}

} // namespace regex
