// Handlers see the program's own addresses, and may resume, skip or escape.
#define _GNU_SOURCE
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

extern char illegal[], afterBreakpoint[], afterJump[];
static sigjmp_buf escape;
static char *page;
static void (*volatile wild)(void);

static void handle(int signal, siginfo_t *info, void *context) {
  greg_t *pc = &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
  switch (signal) {
  case SIGUSR1:
    printf("from myself: %d\n", info->si_pid == getpid());
    raise(SIGUSR2);
    break;
  case SIGILL:
    printf("illegal: %d %d\n", *pc == (greg_t)illegal, info->si_addr == illegal);
    *pc += 2;
    break;
  case SIGTRAP:
    printf("breakpoint: %d\n", *pc == (greg_t)afterBreakpoint);
    break;
  case SIGSEGV:
    if (*pc == (greg_t)wild) {
      printf("wild: %d\n", info->si_addr == (void *)wild);
      siglongjmp(escape, 1);
    }
    printf("fault: %d\n", info->si_addr == page);
    mprotect(page, 4096, PROT_READ | PROT_WRITE);
    break;
  default:
    printf("signal %d\n", signal);
  }
}

int main(void) {
  struct sigaction action = {.sa_sigaction = handle, .sa_flags = SA_SIGINFO};
  int signals[] = {SIGUSR1, SIGUSR2, SIGILL, SIGTRAP, SIGSEGV, SIGALRM};
  for (int i = 0; i < 6; i++)
    sigaction(signals[i], &action, NULL);

  kill(getpid(), SIGUSR1);
  __asm__ volatile("illegal: ud2; int3; afterBreakpoint:");

  page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  *(void *volatile *)page = afterJump;
  mprotect(page, 4096, PROT_NONE);
  long kept = 42;
  __asm__ volatile("jmp *(%1); afterJump:" : "+a"(kept) : "r"(page) : "memory");
  printf("kept %ld\n", kept);

  void *targets[] = {NULL, &page, page};
  for (volatile int i = 0; i < 3; i++)
    if (wild = targets[i], sigsetjmp(escape, 1) == 0)
      wild();

  sigset_t blocked, before;
  sigfillset(&blocked);
  sigprocmask(SIG_BLOCK, &blocked, &before);
  raise(SIGUSR2);
  printf("suspended: %d\n", sigsuspend(&before) == -1 && errno == EINTR);
  ualarm(20000, 0);
  printf("woken: %d\n", sigsuspend(&before) == -1 && errno == EINTR);
  sigprocmask(SIG_SETMASK, &before, &blocked);
  printf("trap was blocked: %d\n", sigismember(&blocked, SIGTRAP));

  fflush(stdout);
  signal(SIGSEGV, SIG_DFL);
  *(volatile int *)8 = 1;
}
