// Needs x86-64-v3. Vector registers must survive lazy binding and a signal handler.
// With an argument it prints what differs from CPU to CPU instead.
#include <cpuid.h>
#include <immintrin.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/platform/x86.h>
#include <sys/syscall.h>
#include <unistd.h>

__m256d twice(__m256d); // in a library, so its first call goes through the loader

static char text[3000], copy[3000];

static void handle(int signal) {
  memmove(copy + 1, text, strlen(text) - signal);
  __asm__ volatile("vzeroall");
}

static void describe(void) {
  unsigned states, size, unused;
  __cpuid_count(0xd, 0, states, size, unused, unused);
  static _Alignas(64) unsigned char area[1 << 16];
  memset(area, 0x5a, sizeof area);
  _xsave(area, -1);
  int fits = 1;
  for (unsigned i = size; i < sizeof area; i++)
    fits &= area[i] == 0x5a;
  printf("avx2=%d,%d avx512=%d states=%x,%llx fits=%d\n", !!__builtin_cpu_supports("avx2"), CPU_FEATURE_ACTIVE(AVX2),
         CPU_FEATURE_ACTIVE(AVX512F), states, _xgetbv(0), fits);
}

int main(int argc, char **argv) {
  if (argc > 1)
    return describe(), 0;
  memset(text, 'a' + argc, sizeof text - argc);
  __m256d v = twice(_mm256_set_pd(argc, 2, 3, 4));
  signal(SIGUSR1, handle);
  long call = SYS_kill, self = getpid();
  __asm__ volatile("syscall" : "+a"(call), "+x"(v) : "D"(self), "S"(SIGUSR1) : "rcx", "r11", "memory");
  v = _mm256_fmadd_pd(v, v, v);
  unsigned long length = strlen(copy + 1);
  printf("%d %d %lu %d %llu %llu\n", (int)v[0], (int)v[3], length, memcmp(text, copy + 1, length),
         _pdep_u64(length, 0xf0f0f0), _lzcnt_u64(length));
}
