// Exceptions through destructors, and a backtrace.
#include <cstdio>
#include <execinfo.h>

struct Guard {
  int depth;
  ~Guard() { std::printf("leaving %d\n", depth); }
};

__attribute__((noinline)) static void dive(int depth) {
  Guard guard{depth};
  if (depth > 0)
    return dive(depth - 1);
  void *frames[32];
  int n = backtrace(frames, 32);
  std::printf("%d frames, the second at %ld\n", n, (char *)frames[1] - (char *)dive);
  throw n;
}

int main() {
  try {
    dive(2);
  } catch (int n) {
    std::printf("caught %d\n", n);
  }
}
