// Each argument picks something that happens while the tracer is busy with the same process.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_t start(void *(*work)(void *), long argument) {
  pthread_t thread;
  pthread_create(&thread, NULL, work, (void *)argument);
  return thread;
}

static void *idle(void *unused) { return unused; }

static void *breed(void *unused) {
  for (;;)
    pthread_detach(start(idle, 0));
}

static void *quit(void *delay) { _exit(usleep((long)delay)); }

static void *reserve(void *unused) {
  for (int i = 0; i < 10; i++)
    if (munmap(mmap(NULL, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1 << 20) != 0)
      puts("no mapping");
  return unused;
}

static void race(char kind, long delay) {
  pid_t parent = getppid();
  switch (kind) {
  case 't': // the process ends while its threads start threads
    start(breed, 0), start(breed, 0);
    quit((void *)delay);
  case 'h': // or while its first thread moves the heap
    for (start(quit, delay);; sbrk(-8192))
      sbrk(8192);
  case 'f': // it is killed while it forks
    for (;; wait(NULL))
      if (fork() == 0)
        _exit(0);
  case 'c': // SIGCONT, as timeout(1) sends it, meets new threads
    // Not without end: where sending is faster than receiving, that would starve the parent.
    for (int i = 0; i < 100; i++)
      kill(parent, SIGCONT);
    pause();
  }
}

int main(int argc, char **argv) {
  char kind = argv[1][0], byte;
  for (int round = 0; round < 150; round++) {
    long delay = 300 + round * 37 % 700;
    int family[2];
    pipe(family);
    pid_t child = fork();
    if (child == 0)
      race(kind, delay), _exit(0);
    close(family[1]);
    if (kind == 'c' || kind == 'm') {
      pthread_t a = start(reserve, 0), b = start(reserve, 0);
      pthread_join(a, NULL), pthread_join(b, NULL);
    }
    if (kind == 'c' || kind == 'f')
      usleep(delay), kill(child, SIGKILL);
    read(family[0], &byte, 1); // until every descendant has ended
    close(family[0]);
    waitpid(child, NULL, 0);
  }
  puts("done");
}
