"""Takes jobs from a queue, each within a second. On TERM it cancels the task that does so."""
import asyncio
import signal


async def produce(jobs: "asyncio.Queue[int]") -> None:
    for job in range(1_000_000):
        await asyncio.sleep(0.015)
        jobs.put_nowait(job)


async def consume(jobs: "asyncio.Queue[int]") -> None:
    while True:
        await asyncio.wait_for(jobs.get(), timeout=1)


async def main() -> None:
    jobs: "asyncio.Queue[int]" = asyncio.Queue()
    producer, consumer = asyncio.create_task(produce(jobs)), asyncio.create_task(consume(jobs))
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, consumer.cancel)
    print("up", flush=True)
    await asyncio.wait([consumer])
    producer.cancel()


asyncio.run(main())
