// Validation against a subset of JSON Schema.
#include "json.h"

namespace json {
namespace {

bool hasType(const Value &value, const String &type) {
  switch (value.kind) {
  case Kind::Null: return type == "null";
  case Kind::Boolean: return type == "boolean";
  case Kind::Number:
    return type == "number" || (type == "integer" && value.number == floor(value.number));
  case Kind::Text: return type == "string";
  case Kind::Array: return type == "array";
  case Kind::Object: return type == "object";
  }
  return false;
}

template <class T, class Test> size_t countIf(const Vector<T> &items, Test test) {
  size_t count = 0;
  for (const T &item : items)
    count += test(item);
  return count;
}

class Validator {
public:
  Vector<String> problems;

  void check(const Value &value, const Value &schema) {
    if (schema.kind == Kind::Boolean)
      return require(schema.boolean, "not allowed");
    if (const Value *type = schema.find("type"))
      require(hasType(value, type->text), "wrong type");
    if (const Value *allowed = schema.find("enum"))
      require(countIf(allowed->items, [&](const Value &one) { return one == value; }) > 0,
              "not one of the allowed values");
    checkAlternatives(value, schema);
    if (value.kind == Kind::Number)
      checkRange(value.number, schema, "minimum", "maximum");
    if (value.kind == Kind::Text)
      checkRange(countIf(value.text, [](char c) { return (c & 0xc0) != 0x80; }), schema,
                 "minLength", "maxLength");
    if (value.kind == Kind::Array)
      checkArray(value.items, schema);
    if (value.kind == Kind::Object)
      checkObject(value, schema);
  }

private:
  void require(bool holds, const char *message) {
    if (holds)
      return;
    String problem = pointer;
    problem += ": ";
    problem += message;
    problems.push(move(problem));
  }

  template <class Check> void inside(const String &step, Check check) {
    size_t outer = pointer.size();
    pointer += '/';
    for (char c : step) {
      if (c == '~' || c == '/')
        pointer += c == '~' ? "~0" : "~1";
      else
        pointer += c;
    }
    check();
    pointer.truncate(outer);
  }

  void checkRange(double amount, const Value &schema, const char *least, const char *most) {
    if (const Value *limit = schema.find(least))
      require(amount >= limit->number, "too small");
    if (const Value *limit = schema.find(most))
      require(amount <= limit->number, "too large");
  }

  void checkAlternatives(const Value &value, const Value &schema) {
    auto fits = [&](const Value &option) { return validate(value, option).empty(); };
    if (const Value *options = schema.find("allOf"))
      for (const Value &option : options->items)
        check(value, option);
    if (const Value *options = schema.find("anyOf"))
      require(countIf(options->items, fits) > 0, "fits no alternative");
    if (const Value *options = schema.find("oneOf"))
      require(countIf(options->items, fits) == 1, "must fit exactly one alternative");
    if (const Value *forbidden = schema.find("not"))
      require(!fits(*forbidden), "fits a forbidden schema");
  }

  void checkArray(const Vector<Value> &items, const Value &schema) {
    checkRange(items.size(), schema, "minItems", "maxItems");
    const Value *each = schema.find("items"), *unique = schema.find("uniqueItems");
    for (size_t i = 0; i < items.size(); i++) {
      char index[24];
      snprintf(index, sizeof index, "%zu", i);
      inside(index, [&] {
        if (each)
          check(items[i], *each);
        for (size_t earlier = 0; unique && unique->boolean && earlier < i; earlier++)
          require(!(items[earlier] == items[i]), "repeats an earlier item");
      });
    }
  }

  void checkObject(const Value &object, const Value &schema) {
    checkRange(object.members.size(), schema, "minProperties", "maxProperties");
    if (const Value *required = schema.find("required"))
      for (const Value &name : required->items)
        inside(name.text, [&] { require(object.find(name.text), "missing"); });
    const Value *named = schema.find("properties"), *others = schema.find("additionalProperties");
    for (const Member &member : object.members) {
      const Value *own = named ? named->find(member.name) : nullptr;
      if (const Value *rule = own ? own : others)
        inside(member.name, [&] { check(member.value, *rule); });
    }
  }

  String pointer;
};

} // namespace

Vector<String> validate(const Value &value, const Value &schema) {
  Validator validator;
  validator.check(value, schema);
  return move(validator.problems);
}

} // namespace json
