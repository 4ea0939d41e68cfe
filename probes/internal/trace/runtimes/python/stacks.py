"""Writes out the stacks of a point and of a hang. It imports nothing that the program has not."""
import sys
from _signal import getsignal
from _thread import get_ident

place_of: "Callable[[FrameType], str]"  # these two are set by hooks.py
hooks: "dict[str, object]"

SIGNALS = {1: "HUP", 2: "INT", 3: "QUIT", 10: "USR1", 12: "USR2", 15: "TERM"}
MOST_FRAMES, MOST_TASKS = 200, 1000


def written(kind: str, name: str, waits_for: str, places: "list[str]") -> str:
    fields = [" ".join(str(field).split()) for field in (kind, name, "", waits_for)]
    return "\n".join(["@" + "\t".join(fields), *places[:MOST_FRAMES]])


def frames_from(frame: "FrameType | None") -> "Iterator[FrameType]":
    while frame is not None:
        if frame.f_globals is not hooks and frame.f_globals is not globals():
            yield frame
        frame = frame.f_back


def running_loop() -> "AbstractEventLoop | None":
    events = sys.modules.get("asyncio.events")
    return events._get_running_loop() if hasattr(events, "_get_running_loop") else None


def handler_of(number: int) -> "list[str]":
    handle = getattr(running_loop(), "_signal_handlers", {}).get(number)
    handler = getattr(handle, "_callback", None) or getsignal(number)
    code = getattr(getattr(handler, "func", handler), "__code__", None)
    if code is None:
        return []
    return [f"{code.co_filename}\t{code.co_firstlineno}\t{getattr(code, 'co_qualname', code.co_name)}"]


def stand(frame: "FrameType") -> str:
    handlers = [written("handler", name, "", handler_of(number)) for number, name in SIGNALS.items()]
    return "\n".join(["stand", written("thread", "", "", [*map(place_of, frames_from(frame))]), *handlers])


def task_stack(task: "Task") -> str:
    places = []
    awaited = task.get_coro()
    while frame := getattr(awaited, "cr_frame", None) or getattr(awaited, "gi_frame", None):
        places.insert(0, place_of(frame))
        awaited = getattr(awaited, "cr_await", None) or getattr(awaited, "gi_yieldfrom", None)
    waiter = getattr(task, "_fut_waiter", None)
    tasks = [t for t in getattr(waiter, "_children", [waiter]) if hasattr(t, "get_name") and not t.done()]
    waits_for = ", ".join("task " + t.get_name() for t in tasks[:5])
    return written("task", task.get_name(), waits_for, places)


def hang(interrupted: "FrameType") -> str:
    innermost = {**sys._current_frames(), get_ident(): interrupted}
    names = {ident: thread.name for ident, thread in getattr(sys.modules.get("threading"), "_active", {}).items()}
    loops = {running_loop()}
    threads = []
    for ident in sorted(innermost, key=lambda ident: ident != get_ident()):
        frames = [*frames_from(innermost[ident])]
        loops |= {f.f_locals.get("self") for f in frames if f.f_code.co_name == "run_forever" and "asyncio" in f.f_code.co_filename}
        threads.append(written("thread", names.get(ident, ""), "", [*map(place_of, frames)]))
    tasks = [task for loop in loops - {None} for task in sys.modules["asyncio"].all_tasks(loop)]
    tasks.sort(key=lambda task: (len(task.get_name()), task.get_name()))
    return "\n".join(["hang", *map(task_stack, tasks[:MOST_TASKS]), *threads])
