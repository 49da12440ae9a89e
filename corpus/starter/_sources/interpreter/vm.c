/* Operations return an error message, or NULL when they succeed. */
#include "script.h"

typedef struct {
  const Instruction *resume;
  Value *base;
} Frame;

static inline bool truthy(Value value) {
  return value.type == BOOLEAN ? value.boolean : value.type != NIL;
}

static inline bool is_index(Value value, int count) {
  return value.type == NUMBER && value.number >= 0 && value.number < count &&
         value.number == (int)value.number;
}

static inline const char *arithmetic(Op op, Value *a, Value b) {
  if (a->type != NUMBER || b.type != NUMBER)
    return "arithmetic needs numbers";
  switch (op) {
  case OP_ADD: a->number += b.number; break;
  case OP_SUBTRACT: a->number -= b.number; break;
  case OP_MULTIPLY: a->number *= b.number; break;
  case OP_DIVIDE: a->number /= b.number; break;
  default: a->number = fmod(a->number, b.number); break;
  }
  return NULL;
}

static const char *add(Script *script, Value *a, Value b) {
  if (a->type != b.type || (b.type != STRING && b.type != ARRAY))
    return arithmetic(OP_ADD, a, b);
  const Object *parts[] = {a->object, b.object};
  *a = new_object(script, b.type);
  for (int part = 0; part < 2; part++) {
    if (b.type == STRING)
      append_text(a->object, parts[part]->text.items, parts[part]->text.count);
    else
      for (int i = 0; i < parts[part]->array.count; i++)
        APPEND(a->object->array, parts[part]->array.items[i]);
  }
  return NULL;
}

static inline int compare_text(const Object *a, const Object *b) {
  for (int i = 0; i < a->text.count && i < b->text.count; i++)
    if (a->text.items[i] != b->text.items[i])
      return (uint8_t)a->text.items[i] - (uint8_t)b->text.items[i];
  return a->text.count - b->text.count;
}

static inline const char *less(Value a, Value b, bool or_equal, Value *result) {
  if (a.type == NUMBER && b.type == NUMBER)
    *result = boolean(or_equal ? a.number <= b.number : a.number < b.number);
  else if (a.type == STRING && b.type == STRING)
    *result = boolean(compare_text(a.object, b.object) < (or_equal ? 1 : 0));
  else
    return "only numbers and strings are ordered";
  return NULL;
}

static const char *get(Script *script, Value *container, Value key) {
  if (container->type < STRING)
    return "not a container";
  const Object *object = container->object;
  if (object->type == TABLE) {
    *container = table_get(object, key);
  } else if (object->type == ARRAY && is_index(key, object->array.count)) {
    *container = object->array.items[(int)key.number];
  } else if (object->type == STRING && is_index(key, object->text.count)) {
    *container = new_object(script, STRING);
    append_text(container->object, object->text.items + (int)key.number, 1);
  } else {
    return "bad index";
  }
  return NULL;
}

static const char *set(Value container, Value key, Value value) {
  if (container.type == TABLE && key.type != NIL)
    table_set(container.object, key, value);
  else if (container.type == ARRAY && is_index(key, container.object->array.count))
    container.object->array.items[(int)key.number] = value;
  else
    return "cannot assign to this element";
  return NULL;
}

static const char *length(Value *value) {
  switch (value->type) {
  case STRING: *value = number(value->object->text.count); return NULL;
  case ARRAY: *value = number(value->object->array.count); return NULL;
  case TABLE: *value = number(value->object->table.count); return NULL;
  default: return "not a container";
  }
}

static const char *keys(Script *script, Value *value) {
  if (value->type != TABLE)
    return "keys needs a table";
  const Object *table = value->object;
  *value = new_object(script, ARRAY);
  for (int i = 0; i < table->table.capacity; i++)
    if (table->table.items[i].key.type != NIL)
      APPEND(value->object->array, table->table.items[i].key);
  return NULL;
}

bool script_run(Script *script, Value *result) {
  Frame frames[MAX_CALLS];
  int depth = 0;
  const Instruction *code = script->code.items, *next = code;
  Value *base = script->stack, *top = base;
  const char *error = NULL;
  while (!error) {
    Instruction instruction = *next++;
    int operand = instruction.operand;
    if (top == script->stack + STACK_SIZE) {
      error = "stack overflow";
      break;
    }
    if (script->object_count > script->collect_at) {
      script->top = top;
      collect_garbage(script);
    }
    switch (instruction.op) {
    case OP_CONSTANT: *top++ = script->constants.items[operand]; break;
    case OP_NIL: *top++ = nil(); break;
    case OP_BOOLEAN: *top++ = boolean(operand); break;
    case OP_POP: top -= operand; break;
    case OP_LOAD: *top++ = base[operand]; break;
    case OP_STORE: base[operand] = top[-1]; break;
    case OP_ARRAY: {
      Value array = new_object(script, ARRAY);
      top -= operand;
      for (int i = 0; i < operand; i++)
        APPEND(array.object->array, top[i]);
      *top++ = array;
      break;
    }
    case OP_TABLE: {
      Value table = new_object(script, TABLE);
      top -= 2 * operand;
      for (int i = 0; i < operand; i++)
        table_set(table.object, top[2 * i], top[2 * i + 1]);
      *top++ = table;
      break;
    }
    case OP_SET:
      top -= 2;
      error = set(top[-1], top[0], top[1]);
      top[-1] = top[1];
      break;
    case OP_GET: top--; error = get(script, top - 1, *top); break;
    case OP_ADD: top--; error = add(script, top - 1, *top); break;
    case OP_SUBTRACT: top--; error = arithmetic(OP_SUBTRACT, top - 1, *top); break;
    case OP_MULTIPLY: top--; error = arithmetic(OP_MULTIPLY, top - 1, *top); break;
    case OP_DIVIDE: top--; error = arithmetic(OP_DIVIDE, top - 1, *top); break;
    case OP_REMAINDER: top--; error = arithmetic(OP_REMAINDER, top - 1, *top); break;
    case OP_EQUAL: top--; top[-1] = boolean(values_equal(top[-1], *top)); break;
    case OP_UNEQUAL: top--; top[-1] = boolean(!values_equal(top[-1], *top)); break;
    case OP_LESS: top--; error = less(top[-1], *top, false, top - 1); break;
    case OP_AT_MOST: top--; error = less(top[-1], *top, true, top - 1); break;
    case OP_GREATER: top--; error = less(*top, top[-1], false, top - 1); break;
    case OP_AT_LEAST: top--; error = less(*top, top[-1], true, top - 1); break;
    case OP_NEGATE: error = arithmetic(OP_MULTIPLY, top - 1, number(-1)); break;
    case OP_NOT: top[-1] = boolean(!truthy(top[-1])); break;
    case OP_JUMP: next = code + operand; break;
    case OP_JUMP_UNLESS:
      if (!truthy(*--top))
        next = code + operand;
      break;
    case OP_AND:
    case OP_OR:
      if (truthy(top[-1]) == (instruction.op == OP_OR))
        next = code + operand;
      else
        top--;
      break;
    case OP_CALL:
      if (depth == MAX_CALLS) {
        error = "too many nested calls";
        break;
      }
      frames[depth++] = (Frame){next, base};
      base = top - script->functions.items[operand].parameters;
      next = code + script->functions.items[operand].entry;
      break;
    case OP_RETURN:
      if (--depth == 0) {
        *result = top[-1];
        return true;
      }
      *base = top[-1];
      top = base + 1;
      base = frames[depth].base;
      next = frames[depth].resume;
      break;
    case OP_LEN: error = length(top - 1); break;
    case OP_KEYS: error = keys(script, top - 1); break;
    case OP_PUSH:
      top--;
      if (top[-1].type == ARRAY)
        APPEND(top[-1].object->array, *top);
      else
        error = "push needs an array";
      break;
    case OP_STR: {
      Value string = new_object(script, STRING);
      append_value(string.object, top[-1], 8);
      top[-1] = string;
      break;
    }
    case OP_FLOOR:
      if (top[-1].type == NUMBER)
        top[-1].number = floor(top[-1].number);
      else
        error = "floor needs a number";
      break;
    }
  }
  script->error = error;
  script->error_line = next[-1].line;
  return false;
}
