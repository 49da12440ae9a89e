// Makes 15 requests for memory in each of argv[1] rounds, in every way that one can lead to another.
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <initializer_list>
#include <new>

static void *volatile null, *volatile kept;
static int rounds;

struct Arena {};
__attribute__((noipa)) void *operator new(size_t, Arena &arena) { return &arena; }
__attribute__((noipa)) static void *tailCall(size_t size) { return malloc(size); }

static void *request(void *) {
  const std::align_val_t wide{256};
  void *(*volatile indirect)(size_t) = malloc;
  for (int i = 0; i < rounds; i++) {
    free(kept = malloc(10));
    free(kept = calloc(10, 10));
    free(kept = realloc(realloc(null, 10), 5000));
    free(kept = reallocarray(null, 10, 10));
    free(kept = tailCall(10));
    free(kept = indirect(10));
    for (size_t alignment : {8, 256}) {
      void *block;
      posix_memalign(&block, alignment, 256);
      free(kept = block);
      free(kept = aligned_alloc(alignment, 256));
    }
    operator delete(kept = operator new(10));
    operator delete[](kept = operator new[](10));
    operator delete[](kept = operator new[](10, std::nothrow));
    operator delete(kept = operator new(256, wide), wide);
    Arena arena;
    kept = new (arena) char;
  }
  return nullptr;
}

// The rounds are made by the main thread, by a second one, and by a child.
int main(int, char **argv) {
  rounds = atoi(argv[1]);
  request(nullptr);
  pthread_t thread;
  pthread_create(&thread, nullptr, request, nullptr);
  pthread_join(thread, nullptr);
  if (fork() == 0)
    request(nullptr);
  else
    wait(nullptr);
  _exit(0);
}
