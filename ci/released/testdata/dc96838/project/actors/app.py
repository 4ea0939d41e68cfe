"""Connects to its database every 10 ms, and for 100 ms more after TERM. With --frail it quits on a refusal."""
import os
import signal
import socket
import sys
import time

signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
reached = False


def use():
    global reached
    try:
        socket.create_connection((sys.argv[1], 6000), timeout=1).close()
        if not reached:
            print("ready", flush=True)
        reached = True
    except OSError:
        if reached and "--frail" in sys.argv:
            os._exit(1)


while not signal.sigtimedwait([signal.SIGTERM], 0.01):
    use()
print("draining", flush=True)
for _ in range(10):
    time.sleep(0.01)
    use()
os._exit(0)
