"""Sends TERM as the worker logs a job that it has just popped, and then looks for that job."""
import logging
import signal
import sys

from redis import Redis
from rq import Queue, Worker


def stop_at_the_job(record: logging.LogRecord) -> bool:
    if "job-1" in record.getMessage():
        signal.raise_signal(signal.SIGTERM)
    return True


queue = Queue(connection=Redis(unix_socket_path=sys.argv[1]))
job = queue.enqueue("time.sleep", 0, job_id="job-1")
logging.getLogger("rq.worker").addFilter(stop_at_the_job)
Worker([queue], connection=queue.connection).work(burst=True)
if not queue.job_ids and job.get_status() == "queued":
    sys.exit("FAULT: the job never ran, and is in no queue")
