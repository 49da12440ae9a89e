#include <stdio.h>

#include "rounds.h"

void work(void) {
  for (volatile long i = 0; i < ROUNDS; i++) {
  }
  fprintf(stderr, "rounds: %d\n", ROUNDS);
}
