// Each argument picks one thing that the counter must refuse.
#define _GNU_SOURCE
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((noinline)) static int patched(void) {
  __asm__ volatile("");
  return 1;
}

int main(int argc, char **argv) {
  const int all = PROT_READ | PROT_WRITE | PROT_EXEC, ret = 0xc3;
  char *code;
  switch (argv[1][0]) {
  case 'j': // code in fresh memory
    code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    code[0] = ret;
    mprotect(code, 4096, PROT_READ | PROT_EXEC);
    ((void (*)(void))code)();
    break;
  case 'd':
  case 'c': { // one file mapped twice, to write and to run: directly, or copy-on-write
    int fd = memfd_create("jit", 0);
    ftruncate(fd, 4096);
    *(char *)mmap(NULL, 4096, PROT_WRITE, MAP_SHARED, fd, 0) = ret;
    ((void (*)(void))mmap(NULL, 4096, PROT_READ | PROT_EXEC, argv[1][0] == 'd' ? MAP_SHARED : MAP_PRIVATE, fd, 0))();
    break;
  }
  case 'p': // its own code, after it has run
    patched();
    mprotect((void *)((long)patched & -4096), 4096, all);
    *(volatile char *)patched = ret;
    return patched();
  case 'g':
    syscall(SYS_arch_prctl, 0x1001, &code);
    break;
  case 'i':
    __asm__ volatile("mov $20, %%eax; int $0x80" ::: "rax");
    break;
  case 'r':
    __asm__ volatile("rdrand %%rax" ::: "rax", "cc");
    break;
  case 'f':
    mmap((void *)0x7fff8000, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    break;
  }
  return 0;
}
