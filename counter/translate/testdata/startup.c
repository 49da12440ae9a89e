// Uses, before it touches a stream, all that a copy must take over from its template. It then prints what it found.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <x86intrin.h>

static void note(int signal) { write(1, "signal\n", 7); }

static void *signal_main(void *main) {
  pthread_kill((pthread_t)main, SIGUSR1);
  return NULL;
}

int main(int argc, char **argv) {
  enum { SIZE = 64 << 12 };
  char setting[9] = "", line[9] = "";
  unsigned random[2];
  struct stat before, after;
  int file = open("/proc/self/cwd/setting", O_RDONLY);
  read(file, setting, 8);
  if (strcmp(argv[1], "keeps a file open"))
    close(file);
  stat("/proc/self/cwd/.", &before);
  getrandom(&random[0], 4, 0);
  signal(SIGUSR1, note);
  volatile char *pages = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int i = 0; i < SIZE; i += 4096)
    i < SIZE / 2 ? pages[i] = 1 : pages[i];
  unsigned long long started = __rdtsc();

  read(0, line, 8);
  getrandom(&random[1], 4, 0);
  stat(".", &after);
  if (!strcmp(line, "free")) {
    madvise((void *)pages, SIZE, MADV_DONTNEED);
    for (int i = 0; i < SIZE; i += 4096)
      pages[i];
    memset(malloc(4 * SIZE), 1, 4 * SIZE);
  } else if (!strcmp(line, "fork") && fork() == 0) {
    _exit(0);
  } else if (!strcmp(line, "thread")) {
    pthread_t thread;
    pthread_create(&thread, NULL, signal_main, (void *)pthread_self());
    pthread_join(thread, NULL);
  } else if (!strcmp(line, "abort")) {
    abort();
  }
  wait(NULL);
  printf("%s %s %x %x %d %d %d %d\n", setting, line, random[0], random[1], (int)before.st_ino, (int)after.st_ino,
         getpid(), (int)((__rdtsc() - started) % 1000000000));
  return argc;
}
