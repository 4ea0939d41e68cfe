"""Runs a job every 50 ms, and another once. On TERM it shuts the scheduler down."""
import datetime
import signal

from apscheduler.schedulers.background import BackgroundScheduler

signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
scheduler = BackgroundScheduler(timezone="UTC")
scheduler.start()
scheduler.add_job(abs, "interval", [1], seconds=0.05)
scheduler.add_job(abs, "date", [2], run_date=datetime.datetime.now(datetime.timezone.utc) + datetime.timedelta(seconds=0.03))
print("up", flush=True)
signal.sigwait([signal.SIGTERM])
scheduler.shutdown()
