#include "script.h"

typedef enum { TOKEN_END, TOKEN_NAME, TOKEN_NUMBER, TOKEN_STRING, TOKEN_SYMBOL } TokenKind;

typedef struct {
  Script *script;
  const char *next;
  int line;
  TokenKind kind;
  Name token;
  LIST(Name) locals;
} Compiler;

typedef struct {
  const char *spelling;
  int precedence;
  Op op;
} Operator;

enum { LOWEST = 1, UNARY = 7 };

static const Operator operators[] = {
    {"or", 1, OP_OR},       {"and", 2, OP_AND},    {"==", 3, OP_EQUAL},   {"!=", 3, OP_UNEQUAL},
    {"<", 4, OP_LESS},      {"<=", 4, OP_AT_MOST}, {">", 4, OP_GREATER},  {">=", 4, OP_AT_LEAST},
    {"+", 5, OP_ADD},       {"-", 5, OP_SUBTRACT}, {"*", 6, OP_MULTIPLY}, {"/", 6, OP_DIVIDE},
    {"%", 6, OP_REMAINDER},
};

static const struct {
  const char *name;
  int parameters;
  Op op;
} builtins[] = {
    {"len", 1, OP_LEN}, {"push", 2, OP_PUSH},   {"keys", 1, OP_KEYS},
    {"str", 1, OP_STR}, {"floor", 1, OP_FLOOR},
};

/* Keeps the first error and skips to the end, so that every loop stops. */
static void fail(Compiler *c, const char *message) {
  if (!c->script->error) {
    c->script->error = message;
    c->script->error_line = c->line;
  }
  c->next = "";
  c->kind = TOKEN_END;
  c->token = (Name){"", 0};
}

static inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
static inline bool is_letter(char c) { return c == '_' || ((c | 32) >= 'a' && (c | 32) <= 'z'); }

static void advance(Compiler *c) {
  const char *at = c->next;
  for (bool comment = false; *at && (comment || *at == '#' || (uint8_t)*at <= ' '); at++) {
    comment = *at != '\n' && (comment || *at == '#');
    c->line += *at == '\n';
  }
  const char *start = at;
  if (!*at) {
    c->kind = TOKEN_END;
  } else if (is_letter(*at)) {
    c->kind = TOKEN_NAME;
    while (is_letter(*at) || is_digit(*at))
      at++;
  } else if (is_digit(*at)) {
    c->kind = TOKEN_NUMBER;
    char *end;
    strtod(at, &end);
    at = end;
  } else if (*at == '"') {
    c->kind = TOKEN_STRING;
    for (at++; *at != '"'; at++)
      if (!*at || *at == '\n') {
        fail(c, "unterminated string");
        return;
      }
    at++;
  } else {
    c->kind = TOKEN_SYMBOL;
    at += (*at == '<' || *at == '>' || *at == '=' || *at == '!') && at[1] == '=' ? 2 : 1;
  }
  c->token = (Name){start, at - start};
  c->next = at;
}

static inline bool same(Name a, Name b) {
  return a.length == b.length && memcmp(a.start, b.start, b.length) == 0;
}

static inline bool spells(Name name, const char *word) {
  return same(name, (Name){word, strlen(word)});
}

static inline bool accept(Compiler *c, const char *word) {
  if (!spells(c->token, word))
    return false;
  advance(c);
  return true;
}

static inline void expect(Compiler *c, const char *word) {
  if (!accept(c, word))
    fail(c, "unexpected token");
}

static Name expect_name(Compiler *c) {
  Name name = c->token;
  if (c->kind != TOKEN_NAME)
    fail(c, "expected a name");
  advance(c);
  return name;
}

/* Steps through a comma-separated list; false once it is closed. */
static inline bool more_items(Compiler *c, int seen, const char *closer) {
  if (accept(c, closer))
    return false;
  if (seen > 0)
    expect(c, ",");
  return !c->script->error;
}

static int emit(Compiler *c, Op op, int operand) {
  APPEND(c->script->code, ((Instruction){op, operand, c->line}));
  return c->script->code.count - 1;
}

static void land_jump(Compiler *c, int jump) {
  c->script->code.items[jump].operand = c->script->code.count;
}

static void emit_constant(Compiler *c, Value value) {
  int index = 0;
  while (index < c->script->constants.count &&
         !values_equal(c->script->constants.items[index], value))
    index++;
  if (index == c->script->constants.count)
    APPEND(c->script->constants, value);
  emit(c, OP_CONSTANT, index);
}

static void emit_string(Compiler *c, Name text) {
  Value string = new_object(c->script, STRING);
  append_text(string.object, text.start, text.length);
  emit_constant(c, string);
}

/* A call may come first, so any mention declares the function. */
static int declare_function(Compiler *c, Name name, int parameters) {
  for (int i = 0; i < c->script->functions.count; i++)
    if (same(c->script->functions.items[i].name, name)) {
      if (c->script->functions.items[i].parameters != parameters)
        fail(c, "wrong number of arguments");
      return i;
    }
  APPEND(c->script->functions, ((Function){name, parameters, -1}));
  return c->script->functions.count - 1;
}

static void expression(Compiler *c, int precedence);

static int expression_list(Compiler *c, const char *closer) {
  int count = 0;
  for (; more_items(c, count, closer); count++)
    expression(c, LOWEST);
  return count;
}

static void call(Compiler *c, Name name) {
  int arguments = expression_list(c, ")");
  for (size_t i = 0; i < sizeof builtins / sizeof *builtins; i++)
    if (spells(name, builtins[i].name)) {
      if (arguments != builtins[i].parameters)
        fail(c, "wrong number of arguments");
      emit(c, builtins[i].op, 0);
      return;
    }
  emit(c, OP_CALL, declare_function(c, name, arguments));
}

static void load_or_store(Compiler *c, bool assignable, Op load, Op store, int operand) {
  bool assigned = assignable && accept(c, "=");
  if (assigned)
    expression(c, LOWEST);
  emit(c, assigned ? store : load, operand);
}

static void variable(Compiler *c, Name name, bool assignable) {
  int slot = c->locals.count - 1;
  while (slot >= 0 && !same(c->locals.items[slot], name))
    slot--;
  if (slot < 0)
    fail(c, "unknown variable");
  load_or_store(c, assignable, OP_LOAD, OP_STORE, slot);
}

static void primary(Compiler *c, bool assignable) {
  Name token = c->token;
  if (c->kind == TOKEN_NUMBER) {
    emit_constant(c, number(strtod(token.start, NULL)));
    advance(c);
  } else if (c->kind == TOKEN_STRING) {
    emit_string(c, (Name){token.start + 1, token.length - 2});
    advance(c);
  } else if (accept(c, "nil")) {
    emit(c, OP_NIL, 0);
  } else if (accept(c, "true") || accept(c, "false")) {
    emit(c, OP_BOOLEAN, spells(token, "true"));
  } else if (accept(c, "-") || accept(c, "not")) {
    expression(c, UNARY);
    emit(c, spells(token, "-") ? OP_NEGATE : OP_NOT, 0);
  } else if (accept(c, "(")) {
    expression(c, LOWEST);
    expect(c, ")");
  } else if (accept(c, "[")) {
    emit(c, OP_ARRAY, expression_list(c, "]"));
  } else if (accept(c, "{")) {
    int count = 0;
    for (; more_items(c, count, "}"); count++) {
      emit_string(c, expect_name(c));
      expect(c, ":");
      expression(c, LOWEST);
    }
    emit(c, OP_TABLE, count);
  } else {
    Name name = expect_name(c);
    if (accept(c, "("))
      call(c, name);
    else
      variable(c, name, assignable);
  }
}

static const Operator *accept_operator(Compiler *c, int precedence) {
  for (size_t i = 0; i < sizeof operators / sizeof *operators; i++)
    if (operators[i].precedence >= precedence && accept(c, operators[i].spelling))
      return &operators[i];
  return NULL;
}

static void expression(Compiler *c, int precedence) {
  primary(c, precedence == LOWEST);
  for (;;) {
    if (accept(c, ".")) {
      emit_string(c, expect_name(c));
    } else if (accept(c, "[")) {
      expression(c, LOWEST);
      expect(c, "]");
    } else {
      break;
    }
    load_or_store(c, precedence == LOWEST, OP_GET, OP_SET, 0);
  }
  for (const Operator *infix; (infix = accept_operator(c, precedence));) {
    if (infix->op == OP_AND || infix->op == OP_OR) {
      int shortcut = emit(c, infix->op, 0);
      expression(c, infix->precedence + 1);
      land_jump(c, shortcut);
    } else {
      expression(c, infix->precedence + 1);
      emit(c, infix->op, 0);
    }
  }
}

static void statement(Compiler *c);

static void block(Compiler *c) {
  int outer = c->locals.count;
  expect(c, "{");
  while (!c->script->error && !accept(c, "}"))
    statement(c);
  if (c->locals.count > outer)
    emit(c, OP_POP, c->locals.count - outer);
  c->locals.count = outer;
}

static void conditional(Compiler *c) {
  expression(c, LOWEST);
  int skip = emit(c, OP_JUMP_UNLESS, 0);
  block(c);
  if (accept(c, "else")) {
    int otherwise = skip;
    skip = emit(c, OP_JUMP, 0);
    land_jump(c, otherwise);
    if (accept(c, "if"))
      conditional(c);
    else
      block(c);
  }
  land_jump(c, skip);
}

static void statement(Compiler *c) {
  if (accept(c, "if")) {
    conditional(c);
  } else if (accept(c, "while")) {
    int start = c->script->code.count;
    expression(c, LOWEST);
    int leave = emit(c, OP_JUMP_UNLESS, 0);
    block(c);
    emit(c, OP_JUMP, start);
    land_jump(c, leave);
  } else if (accept(c, "let")) {
    Name name = expect_name(c);
    expect(c, "=");
    expression(c, LOWEST);
    expect(c, ";");
    APPEND(c->locals, name);
  } else {
    bool returns = accept(c, "return");
    expression(c, LOWEST);
    emit(c, returns ? OP_RETURN : OP_POP, 1);
    expect(c, ";");
  }
}

static void function(Compiler *c) {
  expect(c, "fn");
  Name name = expect_name(c);
  expect(c, "(");
  for (c->locals.count = 0; more_items(c, c->locals.count, ")");) {
    Name parameter = expect_name(c);
    APPEND(c->locals, parameter);
  }
  int index = declare_function(c, name, c->locals.count);
  if (c->script->functions.items[index].entry >= 0)
    fail(c, "function defined twice");
  c->script->functions.items[index].entry = c->script->code.count;
  block(c);
  emit(c, OP_NIL, 0);
  emit(c, OP_RETURN, 1);
}

bool script_compile(Script *script, const char *source) {
  Compiler c = {.script = script, .next = source, .line = 1};
  emit(&c, OP_CALL, declare_function(&c, (Name){"main", 4}, 0));
  advance(&c);
  while (c.kind != TOKEN_END)
    function(&c);
  for (int i = 0; i < script->functions.count; i++)
    if (script->functions.items[i].entry < 0)
      fail(&c, "unknown function");
  free(c.locals.items);
  return !script->error;
}
