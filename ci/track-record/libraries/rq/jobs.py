import time


def note(job: str) -> None:
    time.sleep(0.02)
    with open("done.log", "a") as done:
        print(job, file=done)
