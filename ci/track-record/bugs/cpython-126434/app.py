"""Polls an event that its handler sets."""
import multiprocessing
import signal
import time

stop = multiprocessing.Event()
signal.signal(signal.SIGTERM, lambda *_: stop.set())
print("up", flush=True)
while not stop.is_set():
    time.sleep(0.02)
