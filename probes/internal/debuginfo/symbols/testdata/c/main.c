// Specs find the lines here by their comments.
#include <stdio.h>
#include <stdlib.h>

#include "third_party/tally.h"

#ifdef __aarch64__
#define TRAP "brk #0"
#else
#define TRAP "int3"
#endif

volatile int state;

#define TIMES_4(x) x x x x
#define TIMES_1024(x) TIMES_4(TIMES_4(TIMES_4(TIMES_4(TIMES_4(x)))))

// The linker drops this. It is long, so that its rows reach from 0 into the real code.
void discarded(void) {
  TIMES_1024(state = state * 3 + 1;)
  TIMES_1024(state = state * 5 + 1;)
  state = 0;
}

static inline __attribute__((always_inline)) void bump(int by) {
  state += by; // bump
  state ^= 1;  // flip
}

__attribute__((noinline)) void brief(void) { state = 7; } // brief

__attribute__((noinline)) int work(int count) // work
{
  state = count; // first
  bump(2);       // call one
  puts("work");  // between
  bump(3);       // call two
  tally(&state); // call tally
  return state;
}

int main(int argc, char **argv) {
  brief();
  if (argc > 5) {
    __asm__ volatile(TRAP); // trap
  }
  return work(argc > 1 ? atoi(argv[1]) : 0) < 0; // parse
}
