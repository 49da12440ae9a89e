#define PADDING 20000
#include "shared.h"

void unused(int n) {
  shop::sellTwice(n);
  asm volatile(".fill 20000, 1, 0x90");
}

__attribute__((noinline)) void plain(int n) { sink = n; }

void other(int n) {
  shop::restock(n);
  shop::count(n);
  shop::sell(n);
  plain(n);
}
