// Runs a command as Docker's default profile would: it cannot turn off address
// randomization. With DENY set to a system call's number, that one fails instead;
// with FLAGS too, only if its second argument has one of those bits.
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv) {
  int denied = getenv("DENY") ? atoi(getenv("DENY")) : SYS_personality;
  int flags = getenv("FLAGS") ? atoi(getenv("FLAGS")) : 0;
  struct sock_filter filter[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, denied, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
      BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, flags, 0, flags != 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){sizeof filter / sizeof *filter, filter}) != 0)
    return 100;
  if (denied == SYS_personality && personality(ADDR_NO_RANDOMIZE) != -1)
    return 101;
  execv(argv[1], argv + 1);
  return 102;
}
