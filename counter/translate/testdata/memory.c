// The heap, and mappings that move.
#define _GNU_SOURCE
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int main(void) {
  char *heap = sbrk(100 << 20);
  heap[90 << 20] = 1;
  sbrk(-(50 << 20));
  sbrk(50 << 20);
  printf("fresh: %d, too large: %d\n", heap[90 << 20] == 0, sbrk(1L << 46) == (void *)-1);

  char *block = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  block[7] = 9;
  block = mremap(block, 4096, 1 << 22, MREMAP_MAYMOVE);
  char *low = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
  printf("kept: %d, low: %d\n", block[7], (unsigned long)low < 1UL << 31);
}
