#include "json.h"

namespace json {
namespace {

class Writer {
public:
  Writer(String &out, int indent) : out(out), indent(indent) {}

  void write(const Value &value) {
    switch (value.kind) {
    case Kind::Null: return out += "null";
    case Kind::Boolean: return out += value.boolean ? "true" : "false";
    case Kind::Number: return write(value.number);
    case Kind::Text: return write(value.text);
    case Kind::Array: return list('[', value.items, ']');
    case Kind::Object: return list('{', value.members, '}');
    }
  }

private:
  void write(const Member &member) {
    write(member.name);
    out += indent ? ": " : ":";
    write(member.value);
  }

  // Uses more than 15 digits only when reading the number back needs them.
  void write(double number) {
    char digits[32];
    for (int precision = 15; precision <= 17; precision++) {
      snprintf(digits, sizeof digits, "%.*g", precision, number);
      if (strtod(digits, nullptr) == number)
        break;
    }
    out += digits;
  }

  void write(const String &text) {
    out += '"';
    for (char c : text) {
      if (c == '"' || c == '\\') {
        out += '\\';
        out += c;
      } else if (c == '\n') {
        out += "\\n";
      } else if (uint8_t(c) < ' ') {
        out += c < 16 ? "\\u000" : "\\u001";
        out += "0123456789abcdef"[c % 16];
      } else {
        out += c;
      }
    }
    out += '"';
  }

  template <class T> void list(char opener, const Vector<T> &elements, char closer) {
    out += opener;
    depth++;
    for (const T &element : elements) {
      if (&element != elements.begin())
        out += ',';
      breakLine();
      write(element);
    }
    depth--;
    if (!elements.empty())
      breakLine();
    out += closer;
  }

  void breakLine() {
    if (indent)
      out += '\n';
    for (int i = 0; i < depth * indent; i++)
      out += ' ';
  }

  String &out;
  int indent, depth = 0;
};

} // namespace

String compact(const Value &value) {
  String out;
  Writer(out, 0).write(value);
  return out;
}

String pretty(const Value &value) {
  String out;
  Writer(out, 2).write(value);
  out += '\n';
  return out;
}

} // namespace json
