"""Submits a job now and then. Its handler shuts the executor down, and exits."""
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor


def stop(*_: object) -> None:
    executor.shutdown(cancel_futures=True)
    sys.exit(0)


executor = ThreadPoolExecutor(max_workers=2)
signal.signal(signal.SIGTERM, stop)
print("up", flush=True)
while True:
    executor.submit(abs, 1)
    time.sleep(0.02)
