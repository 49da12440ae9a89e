// Heaps and sorting.
#pragma once

#include "support.h"

namespace containers {

using namespace support;

struct Ascending {
  template <class T> bool operator()(const T &a, const T &b) const { return a < b; }
};

template <class T, class Less> void siftDown(T *heap, size_t size, size_t at, Less less) {
  for (size_t child; (child = 2 * at + 1) < size; at = child) {
    if (child + 1 < size && less(heap[child], heap[child + 1]))
      child++;
    if (!less(heap[at], heap[child]))
      return;
    swap(heap[at], heap[child]);
  }
}

// Yields the smallest item first.
template <class T> class PriorityQueue {
public:
  bool empty() const { return heap.empty(); }
  size_t size() const { return heap.size(); }
  const T &top() const { return heap.at(0); }

  void push(T item) {
    heap.push(move(item));
    for (size_t at = heap.size() - 1; at > 0 && heap[at] < heap[(at - 1) / 2]; at = (at - 1) / 2)
      swap(heap[at], heap[(at - 1) / 2]);
  }

  T pop() {
    if (empty())
      throw RangeError("queue is empty");
    swap(heap[0], heap.back());
    T smallest = heap.pop();
    siftDown(heap.begin(), heap.size(), 0, [](const T &a, const T &b) { return b < a; });
    return smallest;
  }

private:
  Vector<T> heap;
};

template <class T, class Less> void insertionSort(T *items, size_t size, Less less) {
  for (size_t i = 1; i < size; i++) {
    T item = move(items[i]);
    size_t at = i;
    for (; at > 0 && less(item, items[at - 1]); at--)
      items[at] = move(items[at - 1]);
    items[at] = move(item);
  }
}

template <class T, class Less> void heapSort(T *items, size_t size, Less less) {
  for (size_t at = size / 2; at-- > 0;)
    siftDown(items, size, at, less);
  while (size > 1) {
    swap(items[0], items[--size]);
    siftDown(items, size, 0, less);
  }
}

// Returns the final place of the pivot, a median of three.
template <class T, class Less> size_t partition(T *items, size_t size, Less less) {
  T &low = items[1], &pivot = items[0], &high = items[size - 1];
  swap(pivot, items[size / 2]);
  if (less(pivot, low))
    swap(pivot, low);
  if (less(high, pivot))
    swap(high, pivot);
  if (less(pivot, low))
    swap(pivot, low);
  for (size_t left = 1, right = size - 1;;) {
    while (less(items[++left], pivot)) {
    }
    while (less(pivot, items[--right])) {
    }
    if (left >= right) {
      swap(pivot, items[right]);
      return right;
    }
    swap(items[left], items[right]);
  }
}

template <class T, class Less> void introSort(T *items, size_t size, int depth, Less less) {
  while (size > 16) {
    if (depth-- == 0)
      return heapSort(items, size, less);
    size_t middle = partition(items, size, less);
    introSort(items + middle + 1, size - middle - 1, depth, less);
    size = middle;
  }
  insertionSort(items, size, less);
}

template <class T, class Less = Ascending> void sort(Vector<T> &items, Less less = {}) {
  introSort(items.begin(), items.size(), 2 * (64 - __builtin_clzll(items.size() | 1)), less);
}

} // namespace containers
