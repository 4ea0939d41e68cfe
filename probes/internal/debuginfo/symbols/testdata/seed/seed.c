// A seed for fuzzing: little code, with an inlined call and a cold part.
extern void give_up(void) __attribute__((cold, noreturn));
volatile int state;

static inline void bump(int by) {
  if (state < 0) {
    give_up();
  }
  state += by;
}

int main(int argc, char **argv) {
  bump(argc);
  bump(3);
  return state;
}
