"""Has a background task in a clean-up context, and is stopped by run_app's own handler."""
import asyncio
from collections.abc import AsyncIterator

from aiohttp import web


async def tick() -> None:
    while True:
        await asyncio.sleep(0.02)


async def background(_app: web.Application) -> AsyncIterator[None]:
    task = asyncio.create_task(tick())
    print("start 1", flush=True)
    yield
    task.cancel()
    await asyncio.wait([task])
    print("done 1", flush=True)


app = web.Application()
app.cleanup_ctx.append(background)
web.run_app(app, host="127.0.0.1", print=lambda _: print("up", flush=True))
