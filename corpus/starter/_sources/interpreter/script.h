/* A small scripting language: a one-pass compiler, a stack machine and a
   mark-and-sweep collector. A script is a list of functions and starts at main:

     fn square(x) { return x * x; }
     fn main() { let all = []; while len(all) < 9 { push(all, square(len(all))); } return all; }
*/
#pragma once

#include "libc.h"

#define LIST(Type)                                                                                 \
  struct {                                                                                         \
    Type *items;                                                                                   \
    int count, capacity;                                                                           \
  }

#define APPEND(list, item)                                                                         \
  do {                                                                                             \
    if ((list).count == (list).capacity) {                                                         \
      (list).capacity = 2 * (list).capacity + 8;                                                   \
      (list).items = resize_or_abort((list).items, (list).capacity, sizeof *(list).items);         \
    }                                                                                              \
    (list).items[(list).count++] = (item);                                                         \
  } while (0)

typedef enum { NIL, BOOLEAN, NUMBER, STRING, ARRAY, TABLE } Type;
typedef struct Object Object;

typedef struct {
  Type type;
  union {
    bool boolean;
    double number;
    Object *object;
  };
} Value;

typedef struct {
  Value key, value; /* A nil key marks a free slot. */
} Slot;

struct Object {
  Object *next;
  Type type;
  bool marked;
  union {
    LIST(char) text;
    LIST(Value) array;
    LIST(Slot) table;
  };
};

typedef enum {
  OP_CONSTANT, OP_NIL, OP_BOOLEAN, OP_ARRAY, OP_TABLE, OP_POP,
  OP_LOAD, OP_STORE, OP_GET, OP_SET,
  OP_ADD, OP_SUBTRACT, OP_MULTIPLY, OP_DIVIDE, OP_REMAINDER, OP_NEGATE, OP_NOT,
  OP_EQUAL, OP_UNEQUAL, OP_LESS, OP_AT_MOST, OP_GREATER, OP_AT_LEAST,
  OP_JUMP, OP_JUMP_UNLESS, OP_AND, OP_OR, OP_CALL, OP_RETURN,
  OP_LEN, OP_PUSH, OP_KEYS, OP_STR, OP_FLOOR,
} Op;

typedef struct {
  Op op;
  int operand, line;
} Instruction;

typedef struct {
  const char *start;
  int length;
} Name;

typedef struct {
  Name name;
  int parameters, entry; /* entry is -1 until the function is defined. */
} Function;

enum { STACK_SIZE = 4096, MAX_CALLS = 256 };

/* Starts zeroed. The source must outlive it. */
typedef struct {
  LIST(Instruction) code;
  LIST(Value) constants;
  LIST(Function) functions;
  Value stack[STACK_SIZE], *top;
  Object *objects;
  size_t object_count, collect_at;
  const char *error;
  int error_line;
} Script;

static inline Value nil(void) { return (Value){.type = NIL}; }
static inline Value boolean(bool truth) { return (Value){BOOLEAN, .boolean = truth}; }
static inline Value number(double amount) { return (Value){NUMBER, .number = amount}; }

bool script_compile(Script *script, const char *source);
/* Optional: folds constants, threads jumps and drops unreachable code. */
void script_optimize(Script *script);
bool script_run(Script *script, Value *result);
void script_free(Script *script);

/* Allocating never collects, so half-built values are safe. */
Value new_object(Script *script, Type type);
void collect_garbage(Script *script);
void append_text(Object *string, const char *text, int length);
void append_value(Object *string, Value value, int depth);
bool values_equal(Value a, Value b);
Value table_get(const Object *table, Value key);
void table_set(Object *table, Value key, Value value);
