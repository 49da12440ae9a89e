// An opt that runs TROUBLE in a measured run on a module that has a function
// named trouble. Otherwise it becomes a real one.
#define _GNU_SOURCE
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
  static char module[1 << 20];
  ssize_t size = pread(0, module, sizeof module, 0);
  for (int i = 1; i < argc; i++)
    if (!strcmp(argv[i], "-disable-verify") && size > 0 && memmem(module, size, "trouble", 7))
      TROUBLE;
  execv(REAL_OPT, argv);
  return 1;
}
