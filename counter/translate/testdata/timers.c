// Computes, forks and sleeps under timers that are far faster than a tracer. The argument
// picks the timers. The exit status is the line of the first check that fails.
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : _exit(__LINE__))

static volatile long ticks[NSIG];

static void tick(int signal) { ticks[signal]++; }

static void handle(int signal, void (*handler)(int), int flags) {
  sigaction(signal, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART | flags}, NULL);
}

static void checkMask(void) {
  sigset_t blocked;
  sigprocmask(SIG_BLOCK, NULL, &blocked);
  CHECK(!sigismember(&blocked, SIGALRM) && !sigismember(&blocked, SIGRTMIN));
}

static void *compute(void *unused) {
  for (int i = 0; i < 10; i++) {
    for (volatile int j = 0; j < 500000; j++) {}
    checkMask();
  }
  return unused;
}

// At least one pending signal is delivered before the call that unblocks it returns.
static void unblock(int signal) {
  sigset_t all, pending;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, NULL);
  do sigpending(&pending);
  while (!sigismember(&pending, signal));
  long before = ticks[SIGALRM] + ticks[SIGRTMIN];
  sigprocmask(SIG_UNBLOCK, &all, NULL);
  CHECK(ticks[SIGALRM] + ticks[SIGRTMIN] > before);
}

int main(int argc, char **argv) {
#define IS(kind) (strcmp(argv[1], kind) == 0)
  int posix = IS("posix") || IS("both"), interval = !IS("posix"), ignored = IS("ignored"), threads = IS("threads");
  handle(SIGALRM, ignored ? SIG_IGN : tick, IS("nested") ? SA_NODEFER : 0);
  handle(SIGRTMIN, tick, 0);
  if (interval)
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 2}, {0, 2}}, NULL);
  if (posix) {
    timer_t timer;
    timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN}, &timer);
    timer_settime(timer, 0, &(struct itimerspec){{0, 2000}, {0, 2000}}, NULL);
  }

  pthread_t thread;
  if (threads)
    pthread_create(&thread, NULL, compute, NULL);
  compute(NULL);
  if (threads)
    pthread_join(thread, NULL);

  for (long seen = ticks[SIGALRM]; interval && !ignored && ticks[SIGALRM] < seen + 3;) {}
  for (long seen = ticks[SIGRTMIN]; posix && ticks[SIGRTMIN] < seen + 3;) {}
  for (int i = 0; i < 3 && !ignored; i++)
    unblock(posix ? SIGRTMIN : SIGALRM);

  if (fork() == 0)
    checkMask(), _exit(0);
  int status;
  CHECK(wait(&status) > 0 && status == 0);
  for (struct timespec left = {0, 5000000}; nanosleep(&left, &left) != 0;) {}
  write(1, "done\n", 5);
}
