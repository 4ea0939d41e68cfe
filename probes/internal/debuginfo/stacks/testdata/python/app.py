"""Each mode prints the id of a process, which then blocks or makes calls in known places."""
import os
import sys
import threading

sys.path.append(os.path.abspath("env/site-packages"))
import shelf


def block():
    os.write(1, b"%d\n" % os.getpid())
    os.read(0, 1)  # at:block


class Café:
    def __init__(self, blocks):
        if blocks:
            block()  # at:init


def 生成():
    for turn in range(100):  # enough for the interpreter to specialize the call
        yield Café(turn == 99)  # at:generator


def nested():
    shelf.call(lambda: list(生成()))  # at:nested


def wait(lock):
    os.write(1, b"%d\n" % os.getpid())
    lock.acquire()  # at:wait


def threads():
    lock = threading.Lock()
    lock.acquire()
    for _ in range(2):
        threading.Thread(target=wait, args=(lock,)).start()
    block()  # at:threads


def fork():
    if os.fork() == 0:
        block()  # at:fork
    os.wait()


def calls():
    block()
    os.chdir(".")  # at:chdir
    shelf.enter(".")
    os.path.abspath(".")  # at:library


globals()[sys.argv[1]]()  # at:main
