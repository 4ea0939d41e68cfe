#include <fcntl.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <unistd.h>

static void leave(int signal) { _exit(access("made", F_OK) ? 10 : 11); }
static int wait_through_alarm(void);

int main(int argc, char **argv) {
	if (argc > 1) return wait_through_alarm();
	signal(SIGTERM, leave);
	mkdirat(AT_FDCWD, "made", 0700); // the specs know this line by its number
	return 0;
}

// Returns 0 if the wait ends by its timeout.
static int wait_through_alarm(void) {
	struct epoll_event event;
	signal(SIGALRM, SIG_IGN);
	ualarm(20000, 20000);
	return epoll_wait(epoll_create1(0), &event, 1, 100);
}
