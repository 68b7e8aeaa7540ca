"""Telling real stores from throwaway ones."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase

from chroma_lint.chroma.events import Store
from chroma_lint.engine.strings import origin_of
from chroma_lint.engine.values import Cause, Const, Text, Unknown, Value, options
from chroma_lint.system import machine
from chroma_lint.system.process import Process

MEMORY = Store("memory", "memory")
MOCK = Store("mock", "a mock")
MOCK_TEXT = "/%mock/<MagicMock>"
"""What a mock turns into where a string is wanted."""
CONTAINER_HOST = "%container"
"""The host of a server that the run itself starts and throws away."""
CONTAINER_PORT = "65536"
"""Its port: no real one, but still a number."""

_URL = re.compile(r"(?:\w+://)?([^/:]*)(?::([^/]*))?")


def spell(value: Value) -> str:
    """A string as a person would write it, with `*` for what isn't known."""
    return str(value.value) if isinstance(value, Const) else repr(value) if isinstance(value, Text) else "*"


def cause_of(process: Process, value: Value) -> Cause:
    hole = value.hole if isinstance(value, Text) else value
    return hole.cause if isinstance(hole, Unknown) else Cause("it is no string", process.it.place())


def directories(process: Process, path: Value) -> list[Store]:
    return [_directory(process, option) for option in options(process.resolve(process.it.to_text(path)))]


def _directory(process: Process, path: Value) -> Store:
    label, origin = machine.describe(spell(path)), origin_of([path])
    if MOCK_TEXT in spell(path):
        return MOCK
    if machine.is_temporary(path):
        return Store("temp", label, origin, path=spell(path))
    start = machine.known_start(path)
    if not isinstance(path, Const) and (not start or machine.TEMP.startswith(start)):
        return Store("unknown", label, origin, cause_of(process, path))
    return Store("directory", label, origin, path=spell(path))


def servers(process: Process, host: Value, port: Value) -> list[Store]:
    ports = options(process.it.to_text(port))
    known_port = spell(ports[0]) if len(ports) == 1 else "*"
    return [_server(process, option, known_port) for option in options(process.it.to_text(host))]


def _server(process: Process, host: Value, port: str) -> Store:
    text, origin = spell(host), origin_of([host])
    if MOCK_TEXT in text:
        return MOCK
    if CONTAINER_HOST in text or CONTAINER_HOST in port or CONTAINER_PORT in (port, text.rpartition(":")[2]):
        return Store("disposable", "a container", origin, path=CONTAINER_HOST)
    parts = _URL.match(text)
    assert parts is not None
    name, port = parts[1] or "*", parts[2] or port
    label = name if port in ("", "None") else f"{name}:{port}"
    patterns = [pattern.lower() for pattern in process.codebase.settings.disposable_hosts]
    if "*" not in name and any(fnmatchcase(each.lower(), pattern) for each in (name, label) for pattern in patterns):
        return Store("disposable", label, origin, path=label)
    if "*" in label and any(fnmatchcase(pattern, label.lower()) or name == "*" for pattern in patterns):
        return Store("unknown", label, origin, cause_of(process, host))
    return Store("server", label, origin, path=label)
