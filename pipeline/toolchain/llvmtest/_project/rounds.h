#define ROUNDS 1
