// A library of which stripping leaves only the names that start with "api".
#define LOCAL static __attribute__((noipa))
volatile int sink;

#ifdef MOVE
extern "C" void api_padding() { asm volatile(".fill 70001, 1, 0x90"); }
#endif

LOCAL void leaf() { sink = VALUE; }
LOCAL void middle() { leaf(), sink = 2; }
LOCAL void decoy() { asm volatile(".byte 0x48, 0xb8, 0xe8; .long _ZL4leafv - . - 4; .byte 0, 0, 0" ::: "rax"); }
LOCAL void shared() { sink = 3; }
LOCAL void callback() { sink = 4; }
LOCAL void tail() { sink = 5; }
LOCAL void belowVirtual() { sink = 6; }
__attribute__((cold)) LOCAL void complain() { sink = 14; }
__attribute__((constructor)) LOCAL void setUp() { sink = 7; }

namespace {
struct Shape {
  virtual void draw() { belowVirtual(), sink = 8; }
};
}

extern "C" {
void api_second() { shared(), sink = 9; }
void api_first() { middle(), shared(), sink = 10; }
void *api_pointer() { return (void *)callback; }
void api_tail() { sink = 11, tail(); }
void *api_shape() { return new Shape; }
// The constant of this movabs reads as a call.
void api_decoy() { asm volatile(".byte 0x48, 0xb8, 0xe8; .long _ZL4leafv - . - 4; .byte 0, 0, 0" ::: "rax"); }
void api_aboveDecoy() { decoy(), sink = 15; }
void api_cold(void (*call)()) { // has a part that is split off, and is no entry
  call();
  if (sink) complain();
  call();
}
void api_last() { sink = 12; }
}

__attribute__((used)) LOCAL void orphan() { sink = 13; }
