"""Accepts connections on port 6000, and leaves at once on TERM. With --linger it only stops listening."""
import os
import signal
import socket
import sys
import time

listener = socket.create_server(("", 6000), backlog=512)
local = socket.socket(socket.AF_UNIX)
local.bind("\0db")
local.listen()


def leave(*_):
    if "--linger" in sys.argv:
        listener.close()
        time.sleep(0.2)
    os._exit(0)


signal.signal(signal.SIGTERM, leave)
while True:
    listener.accept()[0].close()
