// Each scenario has a peak that is known in pages, above what it has for n = 0.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { page = 4096, room = 2048, threads = 3 };
static long n;
static char **args;
static char zeros[room * page] __attribute__((aligned(page)));
static pthread_barrier_t barrier;

static char *reserve(long pages, int flags) {
  return mmap(0, pages * page, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

// Zeros are written, so that content cannot tell a touched page.
static char *touch(char *memory, long pages) {
  for (long i = 0; i < pages; i++) ((volatile char *)memory)[i * page] = 0;
  return memory;
}

static void look(char *memory, long pages) {
  for (long i = 0; i < pages; i++) ((volatile char *)memory)[i * page];
}

static char *take(long pages) { return touch(reserve(room, MAP_PRIVATE), pages); }
static void give(char *memory) { munmap(memory, room * page); }

static char *grow(void) {
  sbrk(-(long)sbrk(0) & (page - 1));
  return sbrk(room * page);
}

static void *together(void *unused) {
  char *memory = take(n);
  pthread_barrier_wait(&barrier);
  give(memory);
  return 0;
}

static void *last(void *first) {
  pthread_join((pthread_t)first, 0);
  take(n);
  syscall(SYS_exit, 0);
}

static void *ender(void *unused) {
  take(n);
  _exit(0);
}

static void become(char *scenario, char *pages) { execl(args[0], args[0], scenario, pages, (char *)0); }

#define IS(name) (!strcmp(argv[1], name))

int main(int argc, char **argv) {
  args = argv;
  n = atol(argv[2]);
  pthread_t thread[threads];
  // The peak must come after all that start-up touches, and be above that of any program that follows.
  take(64);
  if IS("kept") take(n);
  if IS("untouched") reserve(room + n, MAP_PRIVATE);
  if IS("sparse") touch(reserve(1L << 24, MAP_PRIVATE) + (1L << 35), n);
  if IS("read") look(reserve(room, MAP_PRIVATE), n);
  if IS("shared") touch(reserve(room, MAP_SHARED), n);
  if IS("bss") touch(zeros, n);
  if IS("stack") {
    char *frame = __builtin_alloca(room / 2 * page);
    touch(frame + 8 * page, n);
  }
  if IS("unmapped") give(take(n));
  if IS("reused") for (int i = 0; i < 5; i++) give(take(n));
  if IS("second") give(take(n)), give(take(2 * n)), take(n);
  if IS("stairs") for (int i = 10; i >= 0; i--) give(take(n - i));
  if IS("not-unmapped") munmap(take(n) + 1, room * page), take(n);
  if IS("written-by-counter") give(take(50)), syscall(SYS_getrandom, take(0), n * page, 0);
  if IS("written-by-child") {
    give(take(1));
    if (vfork() == 0) take(n), syscall(SYS_exit, 0);
  }
  if IS("populated") give(take(1)), reserve(n, MAP_PRIVATE | MAP_POPULATE);
  if IS("brk") touch(grow(), n);
  if IS("brk-shrunk") for (int i = 0; i < 2; i++) touch(grow(), n), sbrk(-room * page);
  if IS("dontneed") madvise(take(n), room * page, MADV_DONTNEED);
  if IS("free") madvise(take(n), room * page, MADV_FREE), take(n);
  if IS("replaced") mmap(take(n), room * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  if IS("protected") mprotect(take(n), room * page, PROT_NONE);
  if IS("mremap-shrunk") mremap(take(n), room * page, page, 0);
  if IS("mremap-grown") touch(mremap(take(n), room * page, 2 * room * page, MREMAP_MAYMOVE), 2 * n);
  if IS("mremap-over") mremap(take(n), room * page, room * page, MREMAP_MAYMOVE | MREMAP_FIXED, take(n));
  if IS("huge") {
    char *memory = reserve(room, MAP_PRIVATE);
    madvise(memory, room * page, MADV_HUGEPAGE);
    madvise(touch(memory, n), room * page, 25); // MADV_COLLAPSE
  }
  if (IS("file-read") || IS("file-written")) {
    int file = open("file", O_RDWR | O_CREAT, 0600);
    ftruncate(file, room * page);
    char *memory = mmap(0, room * page, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
    look(memory, n);
    if IS("file-written") touch(memory, n);
  }
  if IS("threads") {
    pthread_barrier_init(&barrier, 0, threads);
    for (int i = 0; i < threads; i++) pthread_create(&thread[i], 0, together, 0);
    for (int i = 0; i < threads; i++) pthread_join(thread[i], 0);
  }
  if IS("last-thread") pthread_create(thread, 0, last, (void *)pthread_self()), syscall(SYS_exit, 0);
  if IS("ended-by-thread") pthread_create(thread, 0, ender, 0), pause();
  if IS("fork") {
    look(take(n), room);
    if (fork() == 0) take(n), _exit(0);
    wait(0);
  }
  if IS("child") {
    take(64);
    if (vfork() == 0) become("deep", argv[2]);
    wait(0);
  }
  if IS("deep") take(128), take(n);
  if IS("exec") take(64), take(n), become("kept", "0");
  if IS("crash") take(n), raise(SIGTERM);
  if IS("no-huge-pages") return prctl(PR_GET_THP_DISABLE, 0, 0, 0, 0);
  _exit(0);
}
