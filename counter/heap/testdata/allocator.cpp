// An allocator whose functions reach each other through aliases, helpers and tail calls, or not at all.
#include <string.h>
#include <sys/mman.h>

#include <new>

#define OPAQUE __attribute__((noipa))

static char *next;

OPAQUE static void *carve(size_t alignment, size_t size) {
  if (!next)
    next = (char *)mmap(0, 1 << 30, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  size_t *block = (size_t *)(((size_t)next + sizeof(size_t) + alignment - 1) & -alignment);
  block[-1] = size;
  next = (char *)block + size;
  return block;
}

extern "C" {
OPAQUE void *my_new(size_t size) { return carve(16, size); }
OPAQUE void *my(size_t size) { return carve(32, size); }
void *malloc(size_t) __attribute__((alias("my")));
OPAQUE void free(void *) {}
OPAQUE void *calloc(size_t count, size_t size) { return memset(malloc(count * size), 0, count * size); }

OPAQUE static void *aligned(size_t alignment, size_t size) {
  return alignment <= 16 ? malloc(size) : carve(alignment, size);
}
OPAQUE void *aligned_alloc(size_t alignment, size_t size) { return aligned(alignment, size); }
OPAQUE int posix_memalign(void **block, size_t alignment, size_t size) { return !(*block = aligned(alignment, size)); }

OPAQUE void *realloc(void *old, size_t size) {
  if (!old)
    return malloc(size);
  size_t had = ((size_t *)old)[-1];
  return memcpy(malloc(size), old, had < size ? had : size);
}
OPAQUE void *reallocarray(void *old, size_t count, size_t size) { return realloc(old, count * size); }
}

void *operator new(size_t) __attribute__((alias("my_new")));
void *operator new[](size_t) __attribute__((alias("my_new")));
