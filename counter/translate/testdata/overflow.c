// Runs out of a small stack, and reports it from another.
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

static void report(int signal) {
  write(1, "overflow\n", 9);
  _exit(signal);
}

__attribute__((noinline)) static int dive(int depth) {
  volatile char frame[200];
  frame[depth % 200] = 1;
  return dive(depth + 1) + frame[0];
}

int main(void) {
  static char spare[1 << 16];
  setrlimit(RLIMIT_STACK, &(struct rlimit){256 << 10, 256 << 10});
  sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, NULL);
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = report, .sa_flags = SA_ONSTACK}, NULL);
  return dive(0);
}
