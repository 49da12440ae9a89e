// Prints what every clock shows around loops of known length, also in a thread
// and after exec.
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>

static long rounds;

static long micros(struct timeval t) { return t.tv_sec * 1000000 + t.tv_usec; }

// Between the two system calls are 2 * rounds + 3 instructions, and the second call.
static long timed_loop(clockid_t id) {
  struct timespec t[2];
  long number = SYS_clock_gettime, left = rounds;
  void *out = t;
  asm volatile("syscall; 1: dec %2; jnz 1b; add $16, %1; mov $228, %%eax; nop; syscall"
               : "+a"(number), "+S"(out), "+d"(left) : "D"((long)id) : "rcx", "r11", "memory");
  return (t[1].tv_sec - t[0].tv_sec) * 1000000 + (t[1].tv_nsec - t[0].tv_nsec) / 1000;
}

static void *in_thread(void *unused) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  printf("thread at %ld.%09ld, loop %ld\n", now.tv_sec, now.tv_nsec, timed_loop(CLOCK_THREAD_CPUTIME_ID));
  return 0;
}

int main(int argc, char **argv) {
  setbuf(stdout, 0);
  rounds = atol(argv[1]);
  for (clockid_t id = 0; id < 3; id++) printf("loop %ld\n", timed_loop(id));

  struct timeval date;
  struct rusage usage[2];
  memset(usage, 1, sizeof usage);
  gettimeofday(&date, 0);
  getrusage(RUSAGE_SELF, usage);
  getrusage(RUSAGE_SELF, usage + 1);
  printf("date %ld, user %ld, time %ld, ticks %ld, tsc %llu\n", micros(date), micros(usage[0].ru_utime), time(0), times(0), __builtin_ia32_rdtsc());
  printf("system %ld %ld, rest %ld\n", micros(usage[0].ru_stime), micros(usage[1].ru_stime), usage[0].ru_maxrss | usage[0].ru_nivcsw);
  printf("faults %d %d\n", syscall(SYS_clock_gettime, 0, 8) < 0 && errno == EFAULT, syscall(SYS_getrusage, 0, 0) < 0 && errno == EFAULT);
  if (argc == 2) execl(argv[0], argv[0], argv[1], "again", NULL);

  pthread_t thread;
  pthread_create(&thread, 0, in_thread, 0);
  syscall(SYS_exit, 0);
}
