"""Writes out the stacks of a point and of a hang. It imports nothing that the program has not."""
import sys
from _signal import getsignal
from _thread import get_ident

place_of: "Callable[[FrameType], str]"  # these two are set by hooks.py
hooks: "dict[str, object]"

SIGNALS = {1: "HUP", 2: "INT", 3: "QUIT", 10: "USR1", 12: "USR2", 15: "TERM"}
MOST_FRAMES, MOST_TASKS = 200, 1000


def written(kind: str, name: str, places: "list[str]", state: str = "", waits_for: str = "") -> str:
    fields = [" ".join(str(field).split()) for field in (kind, name, state, waits_for)]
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
    handlers = [written("handler", name, handler_of(number)) for number, name in SIGNALS.items()]
    return "\n".join(["stand", written("thread", "", [*map(place_of, frames_from(frame))]), *handlers])


def woken_by(task: "Task") -> "Iterator[object]":
    """Yields what a task's end settles: itself, and the futures that gather, wait and wait_for keep in their callbacks."""
    yield task
    for callback, _context in task._callbacks or ():
        yield from getattr(callback, "args", ())
        yield from (getattr(callback, "__kwdefaults__", None) or {}).values()
        for cell in getattr(callback, "__closure__", None) or ():
            try:
                yield cell.cell_contents
            except ValueError:  # it is empty
                pass


def task_stacks(tasks: "list[Task]") -> "list[str]":
    """Puts first the tasks that have outlived a cancellation, and then those that others wait for."""
    waking: "dict[int, list[str]]" = {}
    for task in tasks:
        for future in woken_by(task):
            waking.setdefault(id(future), []).append(task.get_name())
    awaits = {task: waking.get(id(task._fut_waiter), []) if task._fut_waiter else [] for task in tasks}
    awaited = {name for names in awaits.values() for name in names}
    cancelled = {task for task in tasks if getattr(task, "cancelling", int)()}
    tasks.sort(key=lambda task: (task not in cancelled, bool(awaits[task]), task.get_name() not in awaited, task.get_name()))
    return [
        written("task", task.get_name(), coroutine_places(task), "was cancelled, and went on" if task in cancelled else "",
                ", ".join(f'task "{name}"' for name in sorted(set(awaits[task]))[:5]))
        for task in tasks[:MOST_TASKS]
    ]


def coroutine_places(task: "Task") -> "list[str]":
    places = []
    awaited = task.get_coro()
    while frame := getattr(awaited, "cr_frame", None) or getattr(awaited, "gi_frame", None):
        places.insert(0, place_of(frame))
        awaited = getattr(awaited, "cr_await", None) or getattr(awaited, "gi_yieldfrom", None)
    return places


def hang(interrupted: "FrameType") -> str:
    innermost = {**sys._current_frames(), get_ident(): interrupted}
    names = {ident: thread.name for ident, thread in getattr(sys.modules.get("threading"), "_active", {}).items()}
    loops = {running_loop()}
    threads = []
    for ident in sorted(innermost, key=lambda ident: ident != get_ident()):
        frames = [*frames_from(innermost[ident])]
        loops |= {f.f_locals.get("self") for f in frames if f.f_code.co_name == "run_forever" and "asyncio" in f.f_code.co_filename}
        threads.append(written("thread", names.get(ident, ""), [*map(place_of, frames)]))
    tasks = task_stacks([task for loop in loops - {None} for task in sys.modules["asyncio"].all_tasks(loop)])
    is_polling = interrupted.f_code.co_name in ("select", "run")  # else a task has blocked its loop, or that has ended
    return "\n".join(["hang", *(tasks + threads if is_polling else threads + tasks)])
