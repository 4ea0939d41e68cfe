"""Queues 20 jobs, and then is their worker, which stops as RQ has it."""
from redis import Redis
from rq import Queue, Worker

import jobs


class Announcing(Worker):
    def _install_signal_handlers(self) -> None:
        super()._install_signal_handlers()
        print("up", flush=True)


queue = Queue(connection=Redis("127.0.0.1"))
open("done.log", "w").close()
for n in range(1, 21):
    queue.enqueue(jobs.note, f"job-{n}", job_id=f"job-{n}")
Announcing([queue], connection=queue.connection).work()
