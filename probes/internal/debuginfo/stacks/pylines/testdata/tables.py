"""Prints the line table of each code object of a module, with the lines that Python reads in it."""
import base64
import json
import pathlib
import threading


def described(code):
    yield {
        "Name": code.co_qualname,
        "First": code.co_firstlineno,
        "Table": base64.b64encode(code.co_linetable).decode(),
        "Lines": [position[0] or 0 for position in code.co_positions()],
    }
    for constant in code.co_consts:
        if isinstance(constant, type(code)):
            yield from described(constant)


source = pathlib.Path(threading.__file__).read_text()
print(json.dumps(list(described(compile(source, "threading.py", "exec")))))
