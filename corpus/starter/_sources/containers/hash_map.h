#pragma once

#include "support.h"

namespace containers {

using namespace support;

inline uint64_t hashOf(uint64_t value) {
  value = (value ^ value >> 32) * 0x9e3779b97f4a7c15;
  return value ^ value >> 29;
}

inline uint64_t hashOf(const String &text) {
  uint64_t hash = text.size();
  for (char c : text)
    hash = hash * 131 + uint8_t(c);
  return hashOf(hash);
}

// Linear probing. Erasing shifts entries back, so there are no tombstones.
template <class Key, class Value> class HashMap {
public:
  size_t size() const { return count; }

  const Value *find(const Key &key) const {
    if (count == 0)
      return nullptr;
    const Slot &slot = slots[probe(key)];
    return slot.used ? &slot.value : nullptr;
  }

  Value &operator[](const Key &key) {
    if (4 * (count + 1) > 3 * slots.size())
      grow();
    Slot &slot = slots[probe(key)];
    if (!slot.used) {
      slot.key = key;
      slot.used = true;
      count++;
    }
    return slot.value;
  }

  bool erase(const Key &key) {
    if (!find(key))
      return false;
    size_t mask = slots.size() - 1, hole = probe(key);
    for (size_t at = (hole + 1) & mask; slots[at].used; at = (at + 1) & mask)
      if (((at - hashOf(slots[at].key)) & mask) >= ((at - hole) & mask)) {
        slots[hole] = move(slots[at]);
        hole = at;
      }
    slots[hole] = Slot();
    count--;
    return true;
  }

  template <class Visit> void forEach(Visit visit) const {
    for (const Slot &slot : slots)
      if (slot.used)
        visit(slot.key, slot.value);
  }

private:
  struct Slot {
    Key key{};
    Value value{};
    bool used = false;
  };

  size_t probe(const Key &key) const {
    size_t mask = slots.size() - 1, at = hashOf(key) & mask;
    while (slots[at].used && !(slots[at].key == key))
      at = (at + 1) & mask;
    return at;
  }

  void grow() {
    Vector<Slot> old(max<size_t>(8, 2 * slots.size()));
    swap(old, slots);
    for (Slot &slot : old)
      if (slot.used)
        slots[probe(slot.key)] = move(slot);
  }

  Vector<Slot> slots;
  size_t count = 0;
};

} // namespace containers
