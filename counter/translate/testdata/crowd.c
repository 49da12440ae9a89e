// Has more threads at once than one group of counter areas holds, and each returns from some calls.
#include <pthread.h>
#include <stdio.h>

enum { THREADS = 40 };
static pthread_barrier_t all;

__attribute__((noinline)) static long fibonacci(long n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

static void *work(void *n) {
  pthread_barrier_wait(&all);
  return (void *)fibonacci((long)n % 25);
}

int main(void) {
  pthread_t threads[THREADS];
  long sum = 0;
  pthread_barrier_init(&all, NULL, THREADS);
  for (long i = 0; i < THREADS; i++)
    pthread_create(&threads[i], NULL, work, (void *)i);
  for (int i = 0; i < THREADS; i++) {
    void *result;
    pthread_join(threads[i], &result);
    sum += (long)result;
  }
  printf("%ld\n", sum);
}
