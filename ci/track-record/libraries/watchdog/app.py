"""Watches a folder in which it makes a file every 20 ms. On TERM it stops the observer, and joins it."""
import itertools
import os
import signal

from watchdog.events import FileSystemEvent, FileSystemEventHandler
from watchdog.observers import Observer


class Handler(FileSystemEventHandler):
    def on_created(self, event: FileSystemEvent) -> None:
        print("start", os.path.basename(event.src_path), flush=True)


signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
os.mkdir("watched")
observer = Observer()
observer.schedule(Handler(), "watched")
observer.start()
print("up", flush=True)
for n in itertools.count(1):
    open(f"watched/{n}", "w").close()
    if signal.sigtimedwait([signal.SIGTERM], 0.02):
        break
observer.stop()
observer.join()
print("stopped", flush=True)
