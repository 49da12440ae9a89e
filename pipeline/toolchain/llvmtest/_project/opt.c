// An opt that builds in an instant: it does its library's work, then becomes a real one.
#include <unistd.h>

void work(void);

int main(int argc, char **argv) {
  work();
  execv(REAL_OPT, argv);
  return 1;
}
