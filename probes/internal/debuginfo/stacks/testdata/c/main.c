// Blocks in a known place: at once, in a signal's handler, or before a call that is traced.
#include <signal.h>
#include <string.h>
#include <unistd.h>

// Each function has work left after its call, so that none is turned into a jump.
static volatile int work;

__attribute__((noinline)) static void block(void) {
	char byte;
	work += write(1, "up\n", 3);
	work += read(0, &byte, 1); // at:read
}

__attribute__((always_inline)) static inline void inlined(void) {
	block(); // at:inlined
	work++;
}

// The size of its frame is not fixed, so its caller is found through another register.
__attribute__((noinline)) static void outer(int size) {
	volatile char *room = __builtin_alloca(size);
	room[0] = 1;
	inlined();          // at:outer
	work += chdir("."); // at:chdir
}

static void handle(int number) {
	block(); // at:handle
	work += number;
}

int main(int count, char **words) {
	if (strcmp(words[1], "signal") == 0) {
		signal(SIGUSR1, handle);
		work += raise(SIGUSR1); // at:raise
	}
	outer(count * 100); // at:main
	return work == 0;
}
