// Removes its lock file on TERM, but a second TERM kills it first.
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

int main(void) {
  sigset_t term;
  int number;
  sigemptyset(&term);
  sigaddset(&term, SIGTERM);
  sigprocmask(SIG_BLOCK, &term, 0);
  close(open("app.lock", O_CREAT | O_WRONLY, 0644));
  close(open("ready", O_CREAT | O_WRONLY, 0644));
  sigwait(&term, &number);
  sigprocmask(SIG_UNBLOCK, &term, 0);
  unlink("app.lock");
  return 0;
}
