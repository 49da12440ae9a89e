// Prints all that could differ between two runs or two machines.
#define _GNU_SOURCE
#include <cpuid.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

int main(int argc, char **argv) {
  unsigned long drawn, read;
  getrandom(&drawn, sizeof drawn, 0);
  fread(&read, sizeof read, 1, fopen("/dev/urandom", "r"));
  printf("%lx %lx %lx\n", drawn, read, *(unsigned long *)getauxval(AT_RANDOM));
  printf("%d %d %d %llu\n", getpid(), getppid(), gettid(), __rdtsc() % 1000000000);

  char name[] = "nameXXXXXX";
  mkstemp(name);
  unlink(name);
  puts(name);

  void *mapped = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  printf("%p %p %p %p %p %p %p %lx\n", main, puts, &drawn, argv[0], malloc(1), malloc(1 << 24),
         mremap(mapped, 4096, 1 << 20, MREMAP_MAYMOVE), getauxval(AT_BASE));
  printf("sse4.2=%d avx2=%d cache=%ld\n", !!__builtin_cpu_supports("sse4.2"), !!__builtin_cpu_supports("avx2"),
         sysconf(_SC_LEVEL2_CACHE_SIZE));
}
