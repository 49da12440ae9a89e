// What the C++ benchmarks would otherwise take from the standard library.
#pragma once

#include "libc.h"

inline void *operator new(size_t, void *place) noexcept { return place; }
inline void operator delete(void *, void *) noexcept {}

namespace support {

template <class T> constexpr T &&move(T &value) { return static_cast<T &&>(value); }
template <class T> constexpr T min(T a, T b) { return b < a ? b : a; }
template <class T> constexpr T max(T a, T b) { return a < b ? b : a; }

template <class T> void swap(T &a, T &b) {
  T first = move(a);
  a = move(b);
  b = move(first);
}

struct Error {
  const char *message;
  explicit Error(const char *message) : message(message) {}
  virtual ~Error() = default;
};

struct RangeError : Error {
  using Error::Error;
};

template <class T> class Owner {
public:
  explicit Owner(T *object = nullptr) : object(object) {}
  template <class Derived> Owner(Owner<Derived> &&other) noexcept : object(other.release()) {}
  Owner(Owner &&other) noexcept : object(other.release()) {}
  ~Owner() { delete object; }

  Owner &operator=(Owner &&other) noexcept {
    T *incoming = other.release(), *old = object;
    object = incoming;
    delete old;
    return *this;
  }

  T *release() {
    T *released = object;
    object = nullptr;
    return released;
  }

  T *get() const { return object; }
  T *operator->() const { return object; }
  T &operator*() const { return *object; }
  explicit operator bool() const { return object; }

private:
  T *object;
};

template <class T, class... Args> Owner<T> make(Args &&...args) {
  return Owner<T>(new T(static_cast<Args &&>(args)...));
}

// Moving an element must not throw.
template <class T> class Vector {
public:
  Vector() = default;
  explicit Vector(size_t size) : Vector() { resize(size); }
  Vector(const Vector &other) : Vector() { append(other.begin(), other.end()); }
  Vector(Vector &&other) noexcept { swapWith(other); }
  ~Vector() {
    truncate(0);
    operator delete(items);
  }

  Vector &operator=(Vector other) noexcept {
    swapWith(other);
    return *this;
  }

  size_t size() const { return count; }
  bool empty() const { return count == 0; }
  T *begin() { return items; }
  T *end() { return items + count; }
  const T *begin() const { return items; }
  const T *end() const { return items + count; }
  T &operator[](size_t index) { return items[index]; }
  const T &operator[](size_t index) const { return items[index]; }
  T &back() { return items[count - 1]; }

  const T &at(size_t index) const {
    if (index >= count)
      throw RangeError("index out of range");
    return items[index];
  }

  void reserve(size_t wanted) {
    if (wanted <= capacity)
      return;
    wanted = max(wanted, 2 * capacity);
    if (wanted > PTRDIFF_MAX / sizeof(T))
      throw RangeError("vector too long");
    T *larger = static_cast<T *>(operator new(wanted * sizeof(T)));
    for (size_t i = 0; i < count; i++) {
      new (larger + i) T(move(items[i]));
      items[i].~T();
    }
    operator delete(items);
    items = larger;
    capacity = wanted;
  }

  void resize(size_t size) {
    truncate(size);
    reserve(size);
    for (; count < size; count++)
      new (items + count) T();
  }

  void truncate(size_t size) {
    while (count > size)
      items[--count].~T();
  }

  void push(T item) {
    reserve(count + 1);
    new (items + count) T(move(item));
    count++;
  }

  T pop() {
    T last = move(back());
    items[--count].~T();
    return last;
  }

  // The range must lie outside this vector.
  void append(const T *first, const T *last) {
    reserve(count + (last - first));
    for (; first != last; count++)
      new (items + count) T(*first++);
  }

  T remove(size_t index) {
    T removed = move(items[index]);
    for (size_t i = index + 1; i < count; i++)
      items[i - 1] = move(items[i]);
    truncate(count - 1);
    return removed;
  }

private:
  void swapWith(Vector &other) {
    swap(items, other.items);
    swap(count, other.count);
    swap(capacity, other.capacity);
  }

  T *items = nullptr;
  size_t count = 0, capacity = 0;
};

struct String : Vector<char> {
  String() = default;
  String(const char *text) { *this += text; }

  void operator+=(char c) { push(c); }
  void operator+=(const char *text) { append(text, text + strlen(text)); }

  friend bool operator==(const String &a, const String &b) {
    return a.size() == b.size() && (a.empty() || memcmp(a.begin(), b.begin(), a.size()) == 0);
  }

  friend bool operator<(const String &a, const String &b) {
    size_t shared = min(a.size(), b.size());
    int order = shared ? memcmp(a.begin(), b.begin(), shared) : 0;
    return order ? order < 0 : a.size() < b.size();
  }
};

} // namespace support
