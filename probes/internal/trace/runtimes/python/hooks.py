"""Tells the tracer of each place at which CPython can run a signal handler or switch threads.

Those are where a function begins, where a call of a C function has returned, and where a loop
turns. A hook is Python code too, so a handler could run within it, at a place where it never does
otherwise. Hence the hooks have none of those places: they make no plain call of a C function, have
no loop, and begin unchecked. A signal that comes meanwhile is handled by the program's own frame.

C code looks for signals too, as when it turns a number into text. So a signal is also sent just
before each of the program's own lines, and CPython is left to take it where it will. The thread
keeps the GIL there.
"""
import sys
from _functools import partial
from _signal import signal
from _thread import get_ident
from posix import getpgid, register_at_fork, write

DESCRIPTOR: int  # these three are set by the tracer
HANG_SIGNAL: int
STACKS: str  # the source of stacks.py, which is compiled only if it is needed

Frame = type(sys._getframe())
Function = type(lambda: None)

FORGET, STOP = 0, 2  # answers at a point
STANDARD, OWN, ORIGIN, SOUGHT = 0, 2, 3, 4  # in the answer on a file
WAITING, SEEKING, ENDED = 0, 1, 2
MOST_CALLERS = 30
IS_SEAMLESS = sys.version_info >= (3, 11)  # before that, even these hooks look for signals at each call and jump


def as_operator(function: "Callable[..., object]") -> "Operator":
    """Makes x[a], a in x and +x call a C function. No handler runs after an operator."""
    call = staticmethod(function)
    return type("Operator", (), {"__getitem__": call, "__contains__": call, "__pos__": call})()


def unchecked(function: Function) -> Function:
    """Has a function begin as a coroutine resumes, with no look for signals.

    Before 3.11 there is no such instruction. In 3.10, a function that begins with `try` is like that.
    """
    if IS_SEAMLESS:
        resume, after_await = (lambda: None).__code__.co_code[0], 3
        code = function.__code__.co_code
        function.__code__ = function.__code__.replace(co_code=bytes([resume, after_await]) + code[2:])
    return function


send = as_operator(partial(write, DESCRIPTOR))  # which lets go of the GIL
ring, size = as_operator(partial(getpgid, DESCRIPTOR)), as_operator(len)  # which do not
encode = as_operator(partial(str.encode, errors="replace"))
set_trace, set_profile = as_operator(sys.settrace), as_operator(sys.setprofile)
trace, profile, thread = as_operator(sys.gettrace), as_operator(sys.getprofile), as_operator(get_ident)
ignore = ().__init__  # takes any arguments, and runs no Python

state = bytearray(b"\0\thello\n".ljust(1 << 16, b"\0"))  # the tracer writes to its first byte; the rest is a mailbox
# The tracer may do so after the interpreter has freed all else. So this is a cycle that no collector sees, as none looks into code.
for_ever: "list[object]" = [state]
for_ever += [(lambda: None).__code__.replace(co_consts=(for_ever,))]
main_thread = [get_ident()]
files: "dict[str, int]" = {}
forgotten: "dict[tuple[object, ...], bool]" = {}
stacks: "dict[str, object]" = {}
sees_returns = False


@unchecked
def post(message: bytes) -> int:
    """Sends a message by the mailbox, and so keeps the GIL. Before 3.11, another thread could get in between."""
    if not IS_SEAMLESS:
        return send[message]
    message = message[:60_000] + b"\0"
    state[1 : 1 + size[message]] = message
    return +ring


@unchecked
def kind_of(frame: Frame) -> int:
    file = frame.f_code.co_filename
    if file not in files:
        files[file] = post(encode[f"file\t{file}"])
    return files[file]


@unchecked
def closer_caller(frame: "Frame | None", origin: int, most: int) -> "Frame | None":
    """Finds the program's own caller of a dependency, or the library's caller outside it."""
    if frame is None or not most or origin == OWN:
        return None
    return frame if kind_of(frame) & ORIGIN > origin else closer_caller(frame.f_back, origin, most - 1)


@unchecked
def place_of(frame: "Frame | None") -> str:
    if frame is None:
        return ""
    code = frame.f_code
    name = code.co_qualname if sys.version_info >= (3, 11) else code.co_name
    return f"{code.co_filename}\t{frame.f_lineno}\t{name}\t{code.co_firstlineno}"


@unchecked
def passes(frame: Frame, how: str, callee: str) -> bytes:
    """Tells of a point. If the thread is to stop there, it returns the message that does that."""
    code = frame.f_code
    caller = closer_caller(frame.f_back, kind_of(frame) & ORIGIN, MOST_CALLERS)
    key = (code.co_filename, code.co_firstlineno, frame.f_lasti, how, callee, caller and caller.f_code.co_filename, caller and caller.f_lineno)
    if key in forgotten:
        return b""
    is_main = +thread == main_thread[0]
    answer = post(encode[f"pass\t{how}\t{callee}\t{is_main:d}\n@\n{place_of(frame)}\n{place_of(caller)}"])
    if answer == FORGET:
        forgotten[key] = True
    return encode[reader("stand")(frame)] if answer == STOP else b""


def reader(name: str) -> Function:
    if name not in stacks:
        stacks.update(place_of=place_of, hooks=globals())
        exec(STACKS, stacks)
    return stacks[name]


@unchecked
def on_call(frame: Frame, _event: str, _arg: None) -> "Callable[..., object] | None":
    global sees_returns
    if state[0] == ENDED:
        return unhook()
    code = frame.f_code
    kind = files[code.co_filename] if code.co_filename in files else kind_of(frame)
    if code.co_name == "<module>" and kind & ORIGIN != OWN and frame.f_globals.get("__name__") != "__main__":
        return skip_import(frame)
    if not sees_returns and not kind & SOUGHT:
        return None
    sees_returns = True
    if +profile is None:
        set_profile[on_return]
    on_lines = after_line[frame.f_lasti, frame.f_lineno or 0] if kind & SOUGHT else None
    if state[0] == SEEKING and frame.f_lineno == code.co_firstlineno:  # else a coroutine goes on
        caller = frame.f_back
        callers = -1 if caller is None else kind_of(caller)
        stand = b""
        if callers >= 0 and callers & ORIGIN >= kind & ORIGIN:
            stand = passes(caller, "call", code.co_name) if callers & SOUGHT else b""
        elif kind & SOUGHT:
            stand = passes(frame, "start", "")
        if stand and sys.version_info >= (3, 13):  # which has looked for signals just before this hook
            try:
                stand_and_look(stand)
            except BaseException as raised:
                drop_our_frames(raised)
                raise
        elif stand:
            stand in send  # of the operators, 3.9 looks for no signal after this one alone
    return on_lines


@unchecked
def on_return(frame: Frame, event: str, callee: "Callable[..., object]") -> None:
    try:
        if event != "c_return":
            return
    finally:
        pass
    if state[0] == ENDED:
        unhook()
    elif state[0] == SEEKING and kind_of(frame) & SOUGHT:
        stand = passes(frame, "return", callee.__qualname__)
        if stand:
            stand in send


@unchecked
def on_line(before: "tuple[int, int]", frame: Frame, event: str, _arg: object) -> "Callable[..., object]":
    """Takes the instruction of the line before, and the last line that the frame has come to."""
    try:
        instruction, line = frame.f_lasti, frame.f_lineno or 0
        goes_on = after_line[instruction, (before[1], line)[line > before[1]]]
        counts = (event == "line") & (state[0] == SEEKING)
        turns = counts & (instruction <= before[0]) & (line <= before[1])
        if not turns | (counts & IS_SEAMLESS):
            return goes_on
        if not turns:
            stand = passes(frame, "line", "") if kind_of(frame) & ORIGIN == OWN and +thread == main_thread[0] else b""
            if stand:
                post(stand)
            return goes_on
        stand = passes(frame, "turn", "")
        if stand and IS_SEAMLESS:  # before that, a traceback would keep this frame
            stand_and_look(stand)
            return goes_on
    except BaseException as raised:
        drop_our_frames(raised)
        raise
    if stand:
        stand in send
    return goes_on


def stand_and_look(stand: bytes) -> None:
    """Is for a point whose own look for signals is just past. A handler then runs in here."""
    send[stand]
    get_ident()


def drop_our_frames(raised: BaseException) -> None:
    while raised.__traceback__ and raised.__traceback__.tb_frame.f_globals is globals():
        raised.__traceback__ = raised.__traceback__.tb_next


after_line = as_operator(partial(type(on_line.__get__(0)), on_line))  # binds its first argument


def skip_import(frame: Frame) -> Function:
    """A library's import has no points, and runs at full speed."""
    frame.f_trace_lines = False
    sys.settrace(ignore)
    if sys.getprofile() is on_return:
        sys.setprofile(None)
    return after_import


@unchecked
def after_import(_frame: Frame, event: str, _arg: object) -> Function:
    if event == "return" and sys.gettrace() is ignore:  # else it has set a tracer of its own
        threading = sys.modules.get("threading")
        if getattr(threading, "_trace_hook", on_call) is None:
            threading._trace_hook = on_call
        sys.settrace(on_call)
        if sees_returns and sys.getprofile() is None:
            sys.setprofile(on_return)
    return after_import


@unchecked
def unhook() -> None:
    if +profile is on_return:
        set_profile[None]
    if +trace is on_call:
        set_trace[None]


def after_fork() -> None:
    main_thread[0] = get_ident()
    forgotten.clear()


signal(HANG_SIGNAL, lambda _number, frame: send[encode[reader("hang")(frame)]])
send[state]
if state[0] != ENDED:
    register_at_fork(after_in_child=after_fork)
    sys.settrace(on_call)
