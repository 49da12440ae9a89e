// Names files in every way that Result.Files covers, in a folder that has sub/ and the files
// that it opens. With an argument it also starts other programs, and uses openat2.
#define _GNU_SOURCE
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void others(int sub) {
  char *args[] = {"true", NULL};
  unsigned long reading[3] = {O_RDONLY}, creating[3] = {O_RDWR | O_CREAT, 0600};
  syscall(SYS_openat2, sub, "by-openat2", reading, sizeof reading);
  syscall(SYS_openat2, sub, "made-by-openat2", creating, sizeof creating);
  syscall(SYS_openat2, sub, "made-by-openat2", reading, sizeof reading);
  syscall(SYS_openat2, sub, "bad-how", 8, sizeof reading);
  execv("no-program", args);
  syscall(SYS_execveat, sub, "no-program", args, args + 1, 0);
  if (fork() == 0) {
    chdir("sub");
    open("in-child", O_RDONLY);
    // Opened through a link, so that only the exec gives the real path.
    syscall(SYS_execveat, open("../link", O_PATH), "", args, args + 1, AT_EMPTY_PATH);
    _exit(1);
  }
  int status;
  if (wait(&status) < 0 || status != 0)
    _exit(1);
}

int main(int argc, char **argv) {
  int sub = open("sub", O_RDONLY | O_DIRECTORY);
  open("input", O_RDONLY);
  open("input", O_RDONLY);
  open("updated", O_RDWR);
  open("missing (\n)", O_RDONLY);
  open("/proc/self/cwd/.//input", O_RDONLY);
  openat(sub, "../input", O_RDONLY);
#ifdef SYS_open
  syscall(SYS_open, "plain", O_RDONLY);
#else
  open("plain", O_RDONLY);
#endif

  // Outputs, whether they are read before or after.
  open("created", O_RDONLY), open("created", O_RDWR | O_CREAT, 0600);
  open("truncated", O_RDWR | O_TRUNC), open("truncated", O_RDONLY);
  open("written", O_WRONLY), open("written", O_RDONLY);
  creat("by-creat", 0600), open("by-creat", O_RDONLY);
  // Neither of these makes an output of its path.
  open("input", O_WRONLY | O_CREAT | O_EXCL, 0600);
  open("sub", O_WRONLY | O_TMPFILE, 0600);

  // The longest path, just before a hole; then arguments that name nothing.
  long page = sysconf(_SC_PAGESIZE);
  char *end = (char *)mmap(NULL, 3 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + 2 * page;
  munmap(end, page);
  memset(end - PATH_MAX - 1, '/', PATH_MAX);
  end[-2] = 'x';
  open(end - PATH_MAX, O_RDONLY);
  open(end - 2, O_RDONLY);
  open(end - PATH_MAX - 1, O_RDONLY);
  open(end, O_RDONLY);
  open("", O_RDONLY);
  openat(999, "closed", O_RDONLY);

  if (argc > 1)
    others(sub);
  chdir("/");
  open("at-the-root", O_RDONLY);
  return 0;
}
