// Prints where its heap, stack, a mapping and its code are.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

int main(int argc, char **argv) {
  char *heap = malloc(100), *mapping = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int i = 0; i < 600; i++) *(volatile char *)malloc(100000) = 1; // past the first step of the heap
  printf("%lu %lu %lu %lu\n", heap, __builtin_frame_address(0), mapping, main);
}
