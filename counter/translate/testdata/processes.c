// fork, vfork, posix_spawn, a failed exec, and an exec from a second thread.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static char *again[] = {"again", "child", NULL};
static int ready[2];

static void await(const char *how, pid_t child) {
  siginfo_t info;
  int status;
  waitid(P_PID, child, &info, WEXITED | WNOWAIT);
  pid_t ended = waitpid(child, &status, 0);
  printf("%s: %d %d %d\n", how, info.si_pid == child, ended == child, WEXITSTATUS(status));
  fflush(stdout);
}

static void *replace(void *unused) {
  char byte;
  read(ready[0], &byte, 1);
  execv("/proc/self/exe", again);
  return unused;
}

int main(int argc, char **argv) {
  if (argc > 1)
    return 5;
  pid_t parent = getpid(), child = fork();
  if (child == 0) {
    char path[40];
    sprintf(path, "/proc/%d/status", getppid());
    _exit(getppid() == parent && access(path, R_OK) == 0 && open(path, O_RDONLY) >= 0);
  }
  await("fork", child);

  if ((child = vfork()) == 0) {
    execv("/nonexistent", again);
    execv("/proc/self/exe", again);
    _exit(1);
  }
  await("vfork", child);

  posix_spawn(&child, "/proc/self/exe", NULL, NULL, again, NULL);
  await("posix_spawn", child);

  pthread_t thread;
  pipe(ready);
  pthread_create(&thread, NULL, replace, NULL);
  // More than the pipe holds, so this thread is still in the call when the other replaces it.
  static char endless[1 << 20];
  write(ready[1], endless, sizeof endless);
}
