extern volatile int sink;

namespace shop {
__attribute__((always_inline)) inline void sell(int n) {
  sink = n;
  if (sink > 3)
    sink = n * 7;
}

__attribute__((always_inline)) inline void sellTwice(int n) {
  sell(n);
  for (int i = 0; i < n; i++) {
    int next = sink + i;
    sell(next);
  }
}

// Both sources have a copy, of different sizes. From address 0, the discarded one reaches well into the real code.
__attribute__((noinline)) inline void restock(int n) {
  sellTwice(n);
  asm volatile(".fill %c0, 1, 0x90" ::"i"(PADDING));
  sellTwice(n + 1);
}

// Both copies are the same, so linkers may point both descriptions at the one that they keep.
__attribute__((noinline)) inline void count(int n) { sellTwice(n + 2); }
} // namespace shop
