// Built once as each of several sources. One that defines USES has a copy of shared, between its static functions.
#define KEPT __attribute__((noinline, used))

extern volatile int sink;

static KEPT void before() { sink = 1; }

#ifdef USES
KEPT inline void shared(int rounds) {
  for (int i = 0; i < rounds; i++) sink = i;
}
#endif

static KEPT void after() { sink = 2; }

#ifdef MAIN
volatile int sink;
int main() {}
#endif
