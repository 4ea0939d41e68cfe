/* Leaves its lock behind if TERM comes while it has it. It takes it after as many ms as its argument says. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static void leave(int signal) { _exit(0); }

static void work(void) {
	close(creat("app.lock", 0644));
	unlink("app.lock");
}

int main(int argc, char **argv) {
	signal(SIGTERM, leave);
	close(creat("ready", 0644));
	if (argc > 1) usleep(1000 * atoi(argv[1]));
	work();
	pause();
}
