// Threads run the same code at once. They meet only through a pipe, so that
// what each executes does not depend on timing.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static int results[2];
static long rounds;

static void *work(void *seed) {
  unsigned long x = (unsigned long)seed;
  for (long i = 0; i < rounds; i++)
    __asm__ volatile("imul $5, %0; inc %0" : "+r"(x));
  write(results[1], &x, sizeof x);
  syscall(SYS_exit, 0);
  return NULL;
}

int main(int argc, char **argv) {
  rounds = argc > 1 ? atol(argv[1]) : 300;
  pipe(results);
  pthread_t thread;
  for (long i = 0; i < 4; i++)
    pthread_create(&thread, NULL, work, (void *)i);
  unsigned long sum = 0, x;
  for (int i = 0; i < 4; i++) {
    read(results[0], &x, sizeof x);
    sum += x;
  }
  write(1, &sum, sizeof sum);
  syscall(SYS_exit, 0);
}
