#include "json.h"

namespace json {
namespace {

void appendUtf8(String &text, uint32_t code) {
  if (code < 0x80)
    return text += char(code);
  int following = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += char(0xff80 >> following | code >> 6 * following);
  while (following--)
    text += char(0x80 | (code >> 6 * following & 0x3f));
}

template <bool Lenient> class Parser {
public:
  explicit Parser(const char *text) : start(text), next(text) {}

  Value document() {
    Value root = value(0);
    skipSpace();
    if (*next)
      fail("text after the document");
    return root;
  }

private:
  static constexpr int maxDepth = 200;

  [[noreturn]] void fail(const char *message) const {
    int line = 1, column = 1;
    for (const char *c = start; c != next; c++) {
      line += *c == '\n';
      column = *c == '\n' ? 1 : column + 1;
    }
    throw SyntaxError(message, line, column);
  }

  void skipSpace() {
    for (;;) {
      while (*next == ' ' || *next == '\t' || *next == '\n' || *next == '\r')
        next++;
      if (!Lenient || !accept("//"))
        return;
      while (*next && *next != '\n')
        next++;
    }
  }

  bool accept(const char *word) {
    size_t length = 0;
    for (; word[length]; length++)
      if (next[length] != word[length])
        return false;
    next += length;
    return true;
  }

  bool acceptToken(const char *word) {
    skipSpace();
    return accept(word);
  }

  template <class Element> void list(const char *closer, Element element) {
    if (acceptToken(closer))
      return;
    do {
      if (Lenient && acceptToken(closer))
        return;
      element();
    } while (acceptToken(","));
    if (!accept(closer))
      fail("expected a comma or a closing bracket");
  }

  Value value(int depth) {
    if (depth > maxDepth)
      fail("nested too deeply");
    skipSpace();
    Value result;
    if (accept("{")) {
      result.kind = Kind::Object;
      list("}", [&] {
        String name = string();
        if (!acceptToken(":"))
          fail("expected a colon");
        result[name] = value(depth + 1);
      });
    } else if (accept("[")) {
      result.kind = Kind::Array;
      list("]", [&] { result.items.push(value(depth + 1)); });
    } else if (*next == '"') {
      result.kind = Kind::Text;
      result.text = string();
    } else if ((result.boolean = accept("true")) || accept("false")) {
      result.kind = Kind::Boolean;
    } else if (!accept("null")) {
      result.kind = Kind::Number;
      result.number = number();
    }
    return result;
  }

  void digits() {
    if (*next < '0' || *next > '9')
      fail("expected a digit");
    while (*next >= '0' && *next <= '9')
      next++;
  }

  double number() {
    const char *first = next;
    accept("-");
    if (!accept("0"))
      digits();
    if (accept("."))
      digits();
    if (accept("e") || accept("E")) {
      next += *next == '+' || *next == '-';
      digits();
    }
    double parsed = strtod(first, nullptr);
    if (__builtin_isinf(parsed))
      fail("number out of range");
    return parsed;
  }

  uint32_t codeUnit() {
    uint32_t unit = 0;
    for (int i = 0; i < 4; i++, next++) {
      char lower = *next | 0x20;
      if (*next >= '0' && *next <= '9')
        unit = 16 * unit + (*next - '0');
      else if (lower >= 'a' && lower <= 'f')
        unit = 16 * unit + (lower - 'a' + 10);
      else
        fail("expected a hexadecimal digit");
    }
    return unit;
  }

  uint32_t codePoint() {
    uint32_t high = codeUnit();
    if (high < 0xd800 || high > 0xdfff)
      return high;
    uint32_t low = high < 0xdc00 && accept("\\u") ? codeUnit() : 0;
    if (low < 0xdc00 || low > 0xdfff)
      fail("unpaired surrogate");
    return 0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00);
  }

  uint32_t escape() {
    switch (char c = *next++) {
    case '"':
    case '\\':
    case '/': return c;
    case 'b': return '\b';
    case 'f': return '\f';
    case 'n': return '\n';
    case 'r': return '\r';
    case 't': return '\t';
    case 'u': return codePoint();
    default: fail("unknown escape");
    }
  }

  String string() {
    if (!acceptToken("\""))
      fail("expected a string");
    String text;
    while (!accept("\"")) {
      if (uint8_t(*next) < ' ')
        fail("unterminated string");
      if (accept("\\"))
        appendUtf8(text, escape());
      else
        text += *next++;
    }
    return text;
  }

  const char *start, *next;
};

} // namespace

Value parse(const char *text) { return Parser<false>(text).document(); }
Value parseConfig(const char *text) { return Parser<true>(text).document(); }

} // namespace json
