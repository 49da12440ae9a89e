// Signals keep their order and their senders, and job control works.
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static void report(int signal, siginfo_t *info, void *context) {
  printf("%d %d %d\n", signal == SIGTSTP, signal == SIGTSTP ? 0 : info->si_value.sival_int, info->si_pid == getpid());
}

int main(void) {
  struct sigaction action = {.sa_sigaction = report, .sa_flags = SA_SIGINFO};
  sigaction(SIGRTMIN, &action, NULL);
  sigaction(SIGTSTP, &action, NULL);
  sigset_t queued, child;
  sigemptyset(&queued), sigaddset(&queued, SIGRTMIN);
  sigprocmask(SIG_BLOCK, &queued, NULL);
  for (int i = 0; i < 5; i++)
    sigqueue(getpid(), SIGRTMIN, (union sigval){i});
  sigprocmask(SIG_UNBLOCK, &queued, NULL);
  raise(SIGTSTP);

  sigemptyset(&child), sigaddset(&child, SIGCHLD);
  sigprocmask(SIG_BLOCK, &child, NULL);
  pid_t sleeper = fork();
  if (sleeper == 0)
    _exit(raise(SIGSTOP) + 4);
  siginfo_t info;
  sigwaitinfo(&child, &info);
  int status;
  usleep(50000);
  waitpid(sleeper, &status, WUNTRACED);
  printf("from the child: %d, still stopped: %d\n", info.si_pid == sleeper, WIFSTOPPED(status));
  kill(sleeper, SIGCONT);
  waitpid(sleeper, &status, 0);
  printf("then %d\n", WEXITSTATUS(status));
}
