// Integer columns, bit-packed in pages whose ranges let a scan skip them.
#include "btree.h"

namespace store {

template <class T> class Column {
public:
  void append(T value) {
    recent[recentCount++] = value;
    if (recentCount == pageRows) {
      pages.push(pack(recent));
      recentCount = 0;
    }
  }

  Vector<size_t> rowsBetween(T low, T high) const {
    Vector<size_t> rows;
    scan(low, high, [&](size_t row, T) { rows.push(row); });
    return rows;
  }

  double meanBetween(T low, T high) const {
    double sum = 0;
    size_t count = 0;
    scan(low, high, [&](size_t, T value) {
      sum += value;
      count++;
    });
    if (count == 0)
      throw RangeError("no rows in range");
    return sum / count;
  }

  // The smallest of the most frequent values in the range.
  T modeBetween(T low, T high) const {
    BTree<T, size_t, 16> counts;
    scan(low, high, [&](size_t, T value) {
      const size_t *seen = counts.find(value);
      counts.put(value, seen ? *seen + 1 : 1);
    });
    T mode = low;
    size_t most = 0;
    counts.scan(low, high, [&](T value, size_t count) {
      if (count > most) {
        mode = value;
        most = count;
      }
    });
    if (most == 0)
      throw RangeError("no rows in range");
    return mode;
  }

private:
  static constexpr size_t pageRows = 256;

  // Holds each value as its distance from low, in width bits.
  struct Page {
    T low, high;
    int width;
    Vector<uint64_t> words;

    T operator[](size_t row) const {
      size_t word = row * width / 64, shift = row * width % 64;
      uint64_t bits = words[word] >> shift;
      if (shift + width > 64)
        bits |= words[word + 1] << (64 - shift);
      return T(uint64_t(low) + (bits & UINT64_MAX >> (64 - width)));
    }
  };

  static Page pack(const T *values) {
    T low = values[0], high = values[0];
    for (size_t row = 1; row < pageRows; row++) {
      low = min(low, values[row]);
      high = max(high, values[row]);
    }
    int width = 64 - __builtin_clzll((uint64_t(high) - uint64_t(low)) | 1);
    Vector<uint64_t> words(pageRows * width / 64);
    for (size_t row = 0; row < pageRows; row++) {
      size_t word = row * width / 64, shift = row * width % 64;
      uint64_t bits = uint64_t(values[row]) - uint64_t(low);
      words[word] |= bits << shift;
      if (shift + width > 64)
        words[word + 1] |= bits >> (64 - shift);
    }
    return {low, high, width, move(words)};
  }

  template <class Visit> void scan(T low, T high, Visit visit) const {
    auto offer = [&](size_t row, T value) {
      if (value >= low && value <= high)
        visit(row, value);
    };
    size_t firstRow = 0;
    for (const Page &page : pages) {
      if (page.high >= low && page.low <= high)
        for (size_t row = 0; row < pageRows; row++)
          offer(firstRow + row, page[row]);
      firstRow += pageRows;
    }
    for (size_t row = 0; row < recentCount; row++)
      offer(firstRow + row, recent[row]);
  }

  Vector<Page> pages;
  T recent[pageRows];
  size_t recentCount = 0;
};

template class Column<uint16_t>;
template class Column<int32_t>;
template class Column<int64_t>;

} // namespace store
