// Leaves functions in every way that there is.
#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <cstring>

#define APART extern "C" __attribute__((noipa))

volatile int sink;
jmp_buf target;

APART void leaf(int n) { for (int i = 0; i < n; i++) sink = i; }

APART int fibonacci(int n) {
  if (n < 2) { leaf(3); return n; }
  int sum = fibonacci(n - 1);
  sink = sum;
  sum += fibonacci(n - 2);
  sink = sum;
  return sum;
}

APART void pong(int n);
APART void ping(int n) { leaf(2); if (n) pong(n - 1); }
APART void pong(int n) { leaf(5); if (n) ping(n - 1); }

APART void thrower(int n) { if (n == 0) throw 1; thrower(n - 1); leaf(1000); }
APART void catcher(int n) {
  try { if (n) catcher(n - 1); else thrower(3); } catch (int) { leaf(7); if (n < 1) throw; }
  leaf(11);
  sink = n;
}

APART void jumper(int n) { if (n == 0) longjmp(target, 1); jumper(n - 1); leaf(1000); }
APART void lander() { if (!setjmp(target)) jumper(4); leaf(13); sink = 0; }

APART void handler(int) { leaf(17); sink = 0; }
APART void raiser() { signal(SIGUSR1, handler); raise(SIGUSR1); leaf(19); sink = 0; }

APART int order(const void *a, const void *b) { leaf(1); return *(const char *)a - *(const char *)b; }
APART void sorter() { char text[] = "stacks"; qsort(text, strlen(text), 1, order); sink = text[0]; }

int main(int argc, char **argv) {
  fibonacci(argc > 1 ? atoi(argv[1]) : 5);
  ping(9);
  catcher(2);
  lander();
  raiser();
  sorter();
  leaf(23);
  return 0;
}
