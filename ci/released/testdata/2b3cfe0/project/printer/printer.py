"""Keeps its sentinel line in a buffer, and dies with it."""
import os
import signal

signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
open("ready", "w").close()
signal.sigwait([signal.SIGTERM])
print("stopping")
os._exit(0)
