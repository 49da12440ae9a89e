#include <stdio.h>
#include <unistd.h>

extern const int rounds;
extern const char targets[];

int main(int argc, char **argv) {
  fprintf(stderr, "rounds: %d, targets: %s\n", rounds, targets);
  execv(REAL, argv);
  return 1;
}
