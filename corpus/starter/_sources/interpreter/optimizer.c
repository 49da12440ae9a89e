#include "script.h"

typedef struct {
  bool reachable, jumped_to;
  int moved_to;
} Fact;

static inline bool is_jump(Op op) {
  return op == OP_JUMP || op == OP_JUMP_UNLESS || op == OP_AND || op == OP_OR;
}

static bool thread_jumps(Script *script) {
  enum { MAX_HOPS = 8 }; /* An empty endless loop is a cycle of jumps. */
  Instruction *code = script->code.items;
  bool changed = false;
  for (int at = 0; at < script->code.count; at++)
    for (int hops = 0; hops < MAX_HOPS && is_jump(code[at].op); hops++) {
      Instruction target = code[code[at].operand];
      bool same_test = target.op == code[at].op && target.op != OP_JUMP_UNLESS;
      if ((target.op != OP_JUMP && !same_test) || target.operand == code[at].operand)
        break;
      code[at].operand = target.operand;
      changed = true;
    }
  return changed;
}

static void find_reachable(const Script *script, Fact *facts) {
  LIST(int) pending = {0};
  for (int at = 0; at < script->code.count; at++)
    facts[at] = (Fact){.reachable = at == 0};
  for (int i = 0; i < script->functions.count; i++)
    APPEND(pending, script->functions.items[i].entry);
  while (pending.count > 0) {
    int at = pending.items[--pending.count];
    facts[at].jumped_to = true;
    for (; !facts[at].reachable; at++) {
      Instruction instruction = script->code.items[at];
      facts[at].reachable = true;
      if (is_jump(instruction.op))
        APPEND(pending, instruction.operand);
      if (instruction.op == OP_JUMP || instruction.op == OP_RETURN)
        break;
    }
  }
  free(pending.items);
}

static inline bool is_constant(const Script *script, Instruction instruction, Type type) {
  return instruction.op == OP_CONSTANT && script->constants.items[instruction.operand].type == type;
}

static inline Instruction load(Script *script, Value value, int line) {
  if (value.type == BOOLEAN)
    return (Instruction){OP_BOOLEAN, value.boolean, line};
  APPEND(script->constants, value);
  return (Instruction){OP_CONSTANT, script->constants.count - 1, line};
}

/* Gives nil for an operation that must be left to run. */
static Value evaluate(Script *script, Op op, Value a, Value b) {
  if (op == OP_EQUAL || op == OP_UNEQUAL)
    return boolean(values_equal(a, b) == (op == OP_EQUAL));
  if (op == OP_ADD && a.type == STRING && b.type == STRING) {
    Value joined = new_object(script, STRING);
    append_text(joined.object, a.object->text.items, a.object->text.count);
    append_text(joined.object, b.object->text.items, b.object->text.count);
    return joined;
  }
  if (a.type != NUMBER || b.type != NUMBER)
    return nil();
  switch (op) {
  case OP_ADD: return number(a.number + b.number);
  case OP_SUBTRACT: return number(a.number - b.number);
  case OP_MULTIPLY: return number(a.number * b.number);
  case OP_DIVIDE: return number(a.number / b.number);
  case OP_REMAINDER: return number(fmod(a.number, b.number));
  case OP_LESS: return boolean(a.number < b.number);
  case OP_AT_MOST: return boolean(a.number <= b.number);
  case OP_GREATER: return boolean(a.number > b.number);
  case OP_AT_LEAST: return boolean(a.number >= b.number);
  default: return nil();
  }
}

/* Rewrites the end of a straight run of code. Returns how much shorter it got. */
static int simplify(Script *script, Instruction *end, int length) {
  if (length < 2)
    return 0;
  Instruction last = end[-1], *before = end - 2;
  if (last.op == OP_NEGATE && is_constant(script, *before, NUMBER)) {
    *before = load(script, number(-script->constants.items[before->operand].number), last.line);
    return 1;
  }
  if (last.op == OP_NOT && before->op == OP_BOOLEAN) {
    before->operand = !before->operand;
    return 1;
  }
  if (last.op == OP_NOT && (before->op == OP_EQUAL || before->op == OP_UNEQUAL)) {
    before->op = before->op == OP_EQUAL ? OP_UNEQUAL : OP_EQUAL;
    return 1;
  }
  if (last.op == OP_POP && before->op == OP_POP) {
    before->operand += last.operand;
    return 1;
  }
  if (last.op == OP_JUMP_UNLESS && before->op == OP_BOOLEAN) {
    if (before->operand)
      return 2;
    *before = (Instruction){OP_JUMP, last.operand, last.line};
    return 1;
  }
  if (length < 3 || end[-3].op != OP_CONSTANT || before->op != OP_CONSTANT)
    return 0;
  const Value *constants = script->constants.items;
  Value result = evaluate(script, last.op, constants[end[-3].operand], constants[before->operand]);
  if (result.type == NIL)
    return 0;
  end[-3] = load(script, result, last.line);
  return 2;
}

static bool compact(Script *script, Fact *facts) {
  Instruction *code = script->code.items;
  int kept = 0, run_start = 0;
  for (int at = 0; at < script->code.count; at++) {
    facts[at].moved_to = kept;
    if (facts[at].jumped_to)
      run_start = kept;
    if (!facts[at].reachable || (code[at].op == OP_JUMP && code[at].operand == at + 1))
      continue;
    code[kept++] = code[at];
    kept -= simplify(script, code + kept, kept - run_start);
  }
  for (int at = 0; at < kept; at++)
    if (is_jump(code[at].op))
      code[at].operand = facts[code[at].operand].moved_to;
  for (int i = 0; i < script->functions.count; i++)
    script->functions.items[i].entry = facts[script->functions.items[i].entry].moved_to;
  bool shrank = kept < script->code.count;
  script->code.count = kept;
  return shrank;
}

static void drop_unused_constants(Script *script) {
  int count = script->constants.count;
  Value *old = script->constants.items;
  int *renumbered = resize_or_abort(NULL, count, sizeof *renumbered);
  for (int i = 0; i < count; i++)
    renumbered[i] = -1;
  memset(&script->constants, 0, sizeof script->constants);
  for (int at = 0; at < script->code.count; at++) {
    Instruction *instruction = &script->code.items[at];
    if (instruction->op != OP_CONSTANT)
      continue;
    if (renumbered[instruction->operand] < 0) {
      renumbered[instruction->operand] = script->constants.count;
      APPEND(script->constants, old[instruction->operand]);
    }
    instruction->operand = renumbered[instruction->operand];
  }
  free(renumbered);
  free(old);
}

void script_optimize(Script *script) {
  enum { MAX_ROUNDS = 10 };
  Fact *facts = resize_or_abort(NULL, script->code.count, sizeof *facts);
  for (int round = 0; round < MAX_ROUNDS; round++) {
    bool threaded = thread_jumps(script);
    find_reachable(script, facts);
    if (!compact(script, facts) && !threaded)
      break;
  }
  free(facts);
  drop_unused_constants(script);
}
