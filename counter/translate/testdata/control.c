// Recursion, a jump table, callbacks, longjmp, contexts and return addresses.
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

static jmp_buf escape;
static ucontext_t outer, inner;

static int order(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

__attribute__((noinline)) static int step(int op, int x) {
  switch (op % 7) {
  case 0: return x + 3;
  case 1: return x * 5 % 1009;
  case 2: return x ^ 77;
  case 3: return x / 2;
  case 4: return step(op + 1, x) + 1;
  case 5: return x - 9;
  default: return abs(x);
  }
}

__attribute__((noinline)) static void dive(int depth) {
  if (depth == 0)
    longjmp(escape, 7);
  dive(depth - 1);
  puts("not reached");
}

__attribute__((noinline)) static long caller(void) { return (char *)__builtin_return_address(0) - (char *)order; }

static void coroutine(void) {
  for (int i = 0; i < 3; i++) {
    printf("inner %d\n", i);
    swapcontext(&inner, &outer);
  }
}

int main(void) {
  int values[60];
  for (int i = 0; i < 60; i++)
    values[i] = step(i, i * 37);
  qsort(values, 60, sizeof *values, order);
  printf("%d %d\n", values[0], values[59]);

  if (setjmp(escape) == 0)
    dive(20);
  printf("called from %ld\n", caller());

  static char stack[1 << 16];
  getcontext(&inner);
  inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  inner.uc_link = &outer;
  makecontext(&inner, coroutine, 0);
  for (int i = 0; i < 4; i++)
    swapcontext(&outer, &inner);
  return 3;
}
