// Ordered tables that can be rebuilt from a log of their changes.
#include "btree.h"
#include "checksum.h"

namespace store {

struct CorruptLog : Error {
  using Error::Error;
};

struct LogWriter {
  Vector<uint8_t> &log;
  size_t recordStart = log.size();

  void write(uint64_t number) {
    for (; number >= 0x80; number >>= 7)
      log.push(uint8_t(number | 0x80));
    log.push(uint8_t(number));
  }

  void write(const String &text) {
    write(text.size());
    for (char c : text)
      log.push(c);
  }

  template <class... Fields> void record(const Fields &...fields) {
    (write(fields), ...);
    write(crc32(log.begin() + recordStart, log.size() - recordStart));
  }
};

struct LogReader {
  const Vector<uint8_t> &log;
  size_t at = 0, recordStart = 0;

  void read(uint64_t &number) {
    number = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      uint8_t byte = log.at(at++);
      number |= uint64_t(byte & 0x7f) << shift;
      if (byte < 0x80)
        return;
    }
    throw CorruptLog("number too long");
  }

  void read(String &text) {
    uint64_t length;
    read(length);
    while (length--)
      text += char(log.at(at++));
  }

  template <class... Fields> void finishRecord(Fields &...fields) {
    (read(fields), ...);
    uint64_t actual = crc32(log.begin() + recordStart, at - recordStart), expected;
    read(expected);
    if (actual != expected)
      throw CorruptLog("wrong checksum");
    recordStart = at;
  }
};

template <class Key, class Value> class Table {
public:
  const Value *get(const Key &key) const { return rows.find(key); }
  const Vector<uint8_t> &changes() const { return log; }

  void put(Key key, Value value) {
    LogWriter{log}.record(Put, key, value);
    rows.put(move(key), move(value));
  }

  void erase(const Key &key) {
    if (rows.erase(key))
      LogWriter{log}.record(Erase, key);
  }

  Vector<Value> between(const Key &low, const Key &high) const {
    Vector<Value> values;
    rows.scan(low, high, [&](const Key &, const Value &value) { values.push(value); });
    return values;
  }

  // A last record that is cut short, as by a crash, is dropped.
  void replay(const Vector<uint8_t> &saved) {
    LogReader reader{saved};
    try {
      while (reader.at < saved.size())
        replayRecord(reader);
    } catch (const RangeError &) {
    }
    log.append(saved.begin(), saved.begin() + reader.recordStart);
  }

private:
  enum Change : uint64_t { Put, Erase };

  void replayRecord(LogReader &reader) {
    uint64_t change;
    reader.read(change);
    Key key;
    if (change == Put) {
      Value value;
      reader.finishRecord(key, value);
      rows.put(move(key), move(value));
    } else if (change == Erase) {
      reader.finishRecord(key);
      rows.erase(key);
    } else {
      throw CorruptLog("unknown change");
    }
  }

  BTree<Key, Value, 8> rows;
  Vector<uint8_t> log;
};

template class Table<uint64_t, uint64_t>;
template class Table<uint64_t, String>;
template class Table<String, uint64_t>;
template class Table<String, String>;

} // namespace store
