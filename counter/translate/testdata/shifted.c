// Prints where its code and data are, and a sum that needs each kind of data to be whole.
#include <stdio.h>

static const int step[] = {0, 1};
static const int *volatile relocated = &step[1];
static __thread volatile int local = 100;
static volatile int zeroed[5000];
__attribute__((section(".late"))) volatile int late = 4950;
static _Alignas(64) char aligned[64];

__attribute__((noinline)) int add(int sum, int i) { return sum + i + zeroed[i * 50]; }

int main(void) {
  int sum = 0;
  for (int i = 0; i < local; i += *relocated)
    sum = add(sum, i);
  char *volatile address = aligned;
  printf("%lu %lu %lu %d\n", (unsigned long)add, (unsigned long)zeroed, (unsigned long)address, sum & late);
}
