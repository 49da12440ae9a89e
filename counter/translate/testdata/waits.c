// Elapsed time passes in each kind of wait, also when an ignored signal comes.
#define _GNU_SOURCE
#include <errno.h>
#include <poll.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

static long now(clockid_t clock) {
  struct timespec t;
  clock_gettime(clock, &t);
  return t.tv_sec * 1000000000 + t.tv_nsec;
}

int main(void) {
  const long wait = 30000000;
  sem_t never;
  sem_init(&never, 0, 0);
  for (int how = 0; how < 5; how++) {
    if (fork() == 0)
      _exit(usleep(wait / 10000));
    long date = now(CLOCK_REALTIME), start = now(CLOCK_MONOTONIC);
    struct timespec deadline = {(start + wait) / 1000000000, (start + wait) % 1000000000};
    switch (how) {
    case 0: usleep(wait / 1000); break;
    case 1: poll(NULL, 0, wait / 1000000); break;
    case 2: clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL); break;
    case 3: sem_clockwait(&never, CLOCK_MONOTONIC, &deadline); break;
    case 4: epoll_wait(epoll_create(1), &(struct epoll_event){0}, 1, wait / 1000000); break;
    }
    // On a slow machine the counter's clock may catch up by a whole second, past the deadline.
    long elapsed = now(CLOCK_MONOTONIC) - start;
    printf("%d %d\n", elapsed >= wait, now(CLOCK_REALTIME) - date >= wait * 9 / 10 || elapsed >= 1000000000);
  }
}
