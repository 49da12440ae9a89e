// JSON documents: reading, writing, pointers, merge patches and schemas.
#pragma once

#include "support.h"

namespace json {

using namespace support;

enum class Kind { Null, Boolean, Number, Text, Array, Object };

struct Member;

struct Value {
  Kind kind = Kind::Null;
  bool boolean = false;
  double number = 0;
  String text;
  Vector<Value> items;
  Vector<Member> members; // In order of insertion.

  Value() = default;
  explicit Value(Kind kind) : kind(kind) {}

  const Value *find(const String &name) const;
  Value &operator[](const String &name);
  void erase(const String &name);
};

struct Member {
  String name;
  Value value;
};

struct SyntaxError : Error {
  int line, column;
  SyntaxError(const char *message, int line, int column)
      : Error(message), line(line), column(column) {}
};

Value parse(const char *text);
// Also accepts // comments and trailing commas.
Value parseConfig(const char *text);

String compact(const Value &value);
String pretty(const Value &value);

bool operator==(const Value &a, const Value &b);
// Follows a pointer such as "/servers/0/name"; null when nothing is there.
const Value *resolve(const Value &root, const char *pointer);
void applyPatch(Value &target, const Value &patch);
Value makePatch(const Value &from, const Value &to);

// Lists how value departs from schema, each problem as "pointer: message".
Vector<String> validate(const Value &value, const Value &schema);

} // namespace json
