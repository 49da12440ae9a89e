// A cache of fixed capacity that evicts the least recently used entry.
#include "hash_map.h"

namespace containers {

template <class Key, class Value> struct Source {
  virtual ~Source() = default;
  virtual Value load(const Key &key) = 0;
  virtual void save(const Key &key, const Value &value) = 0;
};

// If the source throws, the cache stays consistent and loses no change.
template <class Key, class Value> class Cache {
public:
  Cache(Source<Key, Value> &source, size_t capacity) : source(source), capacity(capacity) {
    if (capacity == 0)
      throw RangeError("a cache needs room for an entry");
    entries.resize(1);
  }

  Value get(const Key &key) {
    const size_t *known = positions.find(key);
    return touch(known ? *known : admit(key, source.load(key))).value;
  }

  void put(const Key &key, Value value) {
    const size_t *known = positions.find(key);
    Entry &entry = touch(known ? *known : admit(key, Value()));
    entry.value = move(value);
    entry.changed = true;
  }

  void flush() {
    for (Entry &entry : entries)
      writeBack(entry);
  }

private:
  // The entries form a ring through entry 0, which holds nothing.
  struct Entry {
    Key key{};
    Value value{};
    size_t newer = 0, older = 0;
    bool changed = false;
  };

  void writeBack(Entry &entry) {
    if (entry.changed)
      source.save(entry.key, entry.value);
    entry.changed = false;
  }

  Entry &touch(size_t at) {
    Entry &entry = entries[at];
    entries[entry.newer].older = entry.older;
    entries[entry.older].newer = entry.newer;
    entry.newer = 0;
    entry.older = entries[0].older;
    entries[entry.older].newer = entries[0].older = at;
    return entry;
  }

  size_t admit(const Key &key, Value value) {
    size_t at = entries.size();
    if (at <= capacity) {
      entries.push({key, move(value), at, at});
    } else {
      at = entries[0].newer;
      Entry &oldest = entries[at];
      writeBack(oldest);
      positions.erase(oldest.key);
      oldest.key = key;
      oldest.value = move(value);
    }
    return positions[key] = at;
  }

  Source<Key, Value> &source;
  size_t capacity;
  Vector<Entry> entries;
  HashMap<Key, size_t> positions;
};

template class Cache<uint64_t, double>;
template class Cache<uint64_t, Vector<uint8_t>>;
template class Cache<String, String>;

} // namespace containers
