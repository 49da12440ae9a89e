// Each scenario, which argv[1] names, holds a known amount at its peak.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <new>

// The barrier keeps the last call from being a tail call, and the stores from being dropped.
#define FUNCTION(name, ...) \
  extern "C" __attribute__((noipa)) void name() { __VA_ARGS__; asm volatile("" ::: "memory"); }

const size_t MiB = 1 << 20;
static void *volatile kept;
static void *volatile blocks[1 << 14];

__attribute__((noipa)) static char *touch(void *block, size_t size) { return (char *)memset(block, 1, size); }
static char *map(size_t size) { return (char *)mmap(0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }

FUNCTION(small, for (auto &block : blocks) block = touch(new char[248], 248))
FUNCTION(release, for (auto &block : blocks) delete[](char *)block)
FUNCTION(zeroed, kept = touch(calloc(2, MiB), 2 * MiB))
FUNCTION(reserved, kept = touch(malloc(64 * MiB), MiB))
FUNCTION(aligned, kept = touch(aligned_alloc(4096, MiB), MiB))
FUNCTION(started, kept = touch(malloc(MiB), MiB))
FUNCTION(grown, kept = touch(realloc(kept, 3 * MiB), 3 * MiB))
FUNCTION(failed, if (realloc(kept, -MiB)) abort(); try { kept = new char[1ul << 60]; } catch (std::bad_alloc &) {})
extern "C" __attribute__((noipa)) void *tail(size_t size) { return malloc(size); }
FUNCTION(tailCaller, kept = touch(tail(MiB), MiB))
FUNCTION(mapped, char *pages = touch(map(8 * MiB), 4 * MiB); munmap(pages + MiB, MiB))
FUNCTION(remapped, touch(mremap(map(MiB), MiB, 2 * MiB, MREMAP_MAYMOVE), 2 * MiB))
FUNCTION(discarded, madvise(touch(map(2 * MiB), 2 * MiB), MiB, MADV_DONTNEED))
FUNCTION(moved, touch(sbrk(2 * MiB), MiB))
FUNCTION(brief, free(touch(malloc(8 * MiB), 8 * MiB)))
FUNCTION(late, touch(kept, 32 * MiB))
FUNCTION(paged, touch(map(MiB), MiB))
FUNCTION(pin, kept = malloc(1))

// Two threads hand blocks to each other, and one of them is still waiting at the peak.
static int toMain[2];
static void send(void *block) { write(toMain[1], &block, sizeof block); }
static void *receive() {
  void *block;
  read(toMain[0], &block, sizeof block);
  return block;
}
FUNCTION(handed, for (int i = 0; i < 5000; i++) send(touch(malloc(1000), 1000)))
static void *worker(void *) {
  handed();
  small();
  send(nullptr);
  pause();
  return nullptr;
}

int main(int, char **argv) {
  auto is = [&](const char *name) { return !strcmp(argv[1], name); };
  if (is("blocks")) {
    reserved(), zeroed(), aligned(), tailCaller(), started(), grown(), failed(), small(), release();
  } else if (is("kernel")) {
    mapped(), remapped(), discarded(), moved(), failed(), small(), release();
  } else if (is("brief")) {
    zeroed(), brief(), small();
  } else if (is("late")) {
    reserved(), late();
  } else if (is("kept pages")) { // more is held at first, but its pages stay and the peak comes later
    small(), pin(), release(), paged();
  } else if (is("threads")) {
    pthread_t thread;
    pipe(toMain);
    pthread_create(&thread, nullptr, worker, nullptr);
    while (void *block = receive())
      free(block);
    zeroed();
  } else if (is("child") && fork() == 0) {
    brief();
  } else {
    zeroed(), wait(nullptr);
  }
  _exit(0);
}
