#include "json.h"

namespace json {

static size_t indexOf(const Vector<Member> &members, const String &name) {
  size_t at = 0;
  while (at < members.size() && !(members[at].name == name))
    at++;
  return at;
}

const Value *Value::find(const String &name) const {
  size_t at = indexOf(members, name);
  return at < members.size() ? &members[at].value : nullptr;
}

Value &Value::operator[](const String &name) {
  if (kind != Kind::Object)
    throw Error("not an object");
  size_t at = indexOf(members, name);
  if (at == members.size())
    members.push({name, Value()});
  return members[at].value;
}

void Value::erase(const String &name) {
  size_t at = indexOf(members, name);
  if (at < members.size())
    members.remove(at);
}

bool operator==(const Value &a, const Value &b) {
  if (a.kind != b.kind || a.boolean != b.boolean || a.number != b.number || !(a.text == b.text) ||
      a.items.size() != b.items.size() || a.members.size() != b.members.size())
    return false;
  for (size_t i = 0; i < a.items.size(); i++)
    if (!(a.items[i] == b.items[i]))
      return false;
  for (const Member &member : a.members) {
    const Value *other = b.find(member.name);
    if (!other || !(member.value == *other))
      return false;
  }
  return true;
}

static const Value *itemAt(const Value &array, const String &digits) {
  size_t index = 0;
  for (char digit : digits) {
    index = 10 * index + (digit - '0');
    if (digit < '0' || digit > '9' || index >= array.items.size())
      return nullptr;
  }
  return digits.empty() ? nullptr : &array.items[index];
}

const Value *resolve(const Value &root, const char *pointer) {
  const Value *value = &root;
  while (value && *pointer) {
    if (*pointer++ != '/')
      throw Error("a pointer starts with a slash");
    String step;
    for (; *pointer && *pointer != '/'; pointer++) {
      if (*pointer != '~')
        step += *pointer;
      else if (*++pointer == '0' || *pointer == '1')
        step += *pointer == '0' ? '~' : '/';
      else
        throw Error("unknown escape in pointer");
    }
    value = value->kind == Kind::Array ? itemAt(*value, step) : value->find(step);
  }
  return value;
}

void applyPatch(Value &target, const Value &patch) {
  if (patch.kind != Kind::Object) {
    target = patch;
    return;
  }
  if (target.kind != Kind::Object)
    target = Value(Kind::Object);
  for (const Member &member : patch.members) {
    if (member.value.kind == Kind::Null)
      target.erase(member.name);
    else
      applyPatch(target[member.name], member.value);
  }
}

Value makePatch(const Value &from, const Value &to) {
  if (from.kind != Kind::Object || to.kind != Kind::Object)
    return to;
  Value patch(Kind::Object);
  for (const Member &member : from.members)
    if (!to.find(member.name))
      patch[member.name] = Value();
  for (const Member &member : to.members) {
    const Value *old = from.find(member.name);
    if (!old)
      patch[member.name] = member.value;
    else if (!(*old == member.value))
      patch[member.name] = makePatch(*old, member.value);
  }
  return patch;
}

} // namespace json
