// Each macro changes what one function refers to, and none of its instructions. MOVE changes only places.
#include <stdlib.h>

#define KEEP __attribute__((noipa))

#ifndef CALLED
#define CALLED first
#endif
#ifndef TAIL
#define TAIL first
#endif
#ifndef IMPORTED
#define IMPORTED rand
#endif
#ifndef READ
#define READ apples
#endif
#ifndef POINTED
#define POINTED left
#endif
#ifndef WRAPPED
#define WRAPPED wrapsFirst
#endif

int apples, pears;
int left[8] = {1}, right[8] = {2};

// What follows the table differs, and so does the name at its end.
static int table[8] = {3};
#ifdef MOVE
static int after[8] __attribute__((used)) = {4};
#define SUFFIX ".llvm.456"
KEEP int padding(int n) { return n * n + 77; }
#else
#define SUFFIX ".llvm.123"
#endif
static int last[8] __attribute__((used)) = {5};
KEEP int *end(void) { return table + 8; }

KEEP int first(int n) { return n + 1; }
KEEP int second(int n) { return n + 2; }

static int promoted(int) __asm__("promoted" SUFFIX);
KEEP static int promoted(int n) { return n + 3; }
KEEP int callsPromoted(int n) { return promoted(n) * 3; }

// A linker may fold these two.
KEEP static int twinA(int n) { return first(n) * 5; }
KEEP static int twinB(int n) { return first(n) * 5; }
KEEP int callsTwins(int n) { return twinA(n) * twinB(n); }

// These two have one hash, and only the second is always there.
KEEP static int wrapsFirst(int n) { return first(n) * 9; }
KEEP static int wrapsSecond(int n) { return second(n) * 9; }
KEEP int keepsWrapper(int n) { return wrapsSecond(n) + 4; }
KEEP int callsWrapper(int n) { return WRAPPED(n) + 5; }

KEEP int calls(int n) { return CALLED(n) * 7; }
KEEP int tailCalls(int n) { return TAIL(n + 9); }
KEEP int imports(void) { return (int)IMPORTED() + 1; }
KEEP int reads(void) { return READ; }
KEEP int *points(void) { return POINTED; }

int main(void) { return 0; }
