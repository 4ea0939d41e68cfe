// Lets its worker go before it writes the sentinel that was to come first.
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void) {
  sigset_t term;
  int number, go[2];
  char byte;
  sigemptyset(&term);
  sigaddset(&term, SIGTERM);
  sigprocmask(SIG_BLOCK, &term, 0);
  if (pipe(go)) return 1;
  if (fork() == 0) {
    if (read(go[0], &byte, 1) != 1) return 1;
    usleep(20000);
    return open("worked", O_CREAT | O_WRONLY, 0644) < 0;
  }
  close(open("ready", O_CREAT | O_WRONLY, 0644));
  sigwait(&term, &number);
  if (write(go[1], "x", 1) != 1) return 1;
  close(open("stopping", O_CREAT | O_WRONLY, 0644));
  wait(0);
  return 0;
}
