#define PADDING 1
#include "shared.h"
#include <cstdlib>

volatile int sink;
void other(int);

int main(int argc, char **) {
  auto lambda = [](int n) __attribute__((noinline)) { shop::sellTwice(n); };
  shop::sellTwice(argc);
  if (__builtin_expect(sink == 99, 0)) {
    shop::sell(5);
    std::abort();
  }
  lambda(argc);
  shop::restock(argc);
  shop::count(argc);
  other(argc);
}
