// MOVE puts everything elsewhere. LIMIT changes check, and ALARM only its cold part.
#include <cstdio>
#include <cstdlib>

#define KEEP __attribute__((noipa))

#ifdef MOVE
char filler[MOVE] = {1};
thread_local char threadFiller[MOVE];
extern "C" KEEP void padding() { asm volatile(".fill %c0, 1, 0xf8" ::"i"(MOVE)); std::puts("padding"); }
#endif

namespace shop {
int prices[100], sold;
thread_local int mine;

KEEP int price(int item) { return prices[item] + mine; }
KEEP int price(const char *name) { return name[0] + sold; }

template <class T> KEEP T total(T items) {
  T sum = 0;
  while (items--) sum += price(items) + price("item");
  return sum;
}

KEEP __attribute__((cold)) void complain(int) { std::puts("too many"); }

KEEP int check(int items) {
  if (items > LIMIT) {
    complain(ALARM);
    std::abort();
  }
  return items;
}
} // namespace shop

extern "C" KEEP int *stock() { return shop::prices + 100; }
extern "C" int *__stock() __attribute__((alias("stock")));
extern "C" int *stock_alias() __attribute__((alias("stock")));

int main(int argc, char **) { return shop::total(shop::check(argc)); }
