// Holds a lock file for a moment, with no handler that would remove it.
#include <fcntl.h>
#include <unistd.h>

int main(void) {
  close(open("ready", O_CREAT | O_WRONLY, 0644));
  close(open("app.lock", O_CREAT | O_WRONLY, 0644));
  unlink("app.lock");
  for (;;) sleep(600);
}
