"""Telling real stores from throwaway ones."""

from __future__ import annotations

import posixpath
import re
from fnmatch import fnmatchcase

from chroma_lint.chroma.events import Store
from chroma_lint.chroma.names import is_test_name
from chroma_lint.engine.spelling import spell
from chroma_lint.engine.strings import origin_of
from chroma_lint.engine.values import Cause, Const, Text, Unknown, Value, options
from chroma_lint.system import links, machine
from chroma_lint.system.process import MADE_ELSEWHERE, Process
from chroma_lint.system.stand_ins import CONTAINER_HOST, CONTAINER_PORT, MOCK_TEXT

MEMORY = Store("memory", "memory")
MOCK = Store("mock", "a mock")

_RANDOM_SOURCE = re.compile(r"comes from (uuid\.uuid[14]|random\.|secrets\.|os\.getpid|time\.time)")
_URL = re.compile(r"(?:\w+://)?([^/:]*)(?::([^/]*))?")


def cause_of(process: Process, value: Value) -> Cause:
    hole = value.hole if isinstance(value, Text) else value
    return hole.cause if isinstance(hole, Unknown) else Cause("it is no string", process.it.place())


def directories(process: Process, path: Value) -> list[Store]:
    given = options(process.resolve(process.it.to_text(path)))
    return [_directory(process, each) for option in given for each in links.homes_of(process, option, "chroma.sqlite3")]


def _directory(process: Process, path: Value) -> Store:
    label, origin = machine.describe(spell(path)), origin_of([path])
    if MOCK_TEXT in spell(path):
        return MOCK
    if machine.is_fresh(path) or (machine.is_temporary(path) and _has_random_part(path)):
        return Store("temp", label, origin, path=spell(path))
    if machine.is_temporary(path) and dict.get(process.files.slots, MADE_ELSEWHERE) is not None:
        cause = Cause("it may lie beside a temporary directory that was made in a real one", process.it.place())
        return Store("unknown", label, origin, cause)
    start = machine.known_start(path)
    if not isinstance(path, Const) and (not start or machine.TEMP.startswith(start)):
        return Store("unknown", label, origin, cause_of(process, path))
    return Store("directory", label, origin, path=spell(path), looks_throwaway=_looks_throwaway(process, path))


def _has_random_part(path: Value) -> bool:
    holes = [part for part in path.parts if isinstance(part, Unknown)] if isinstance(path, Text) else []
    return any(_RANDOM_SOURCE.search(hole.cause.reason) for hole in holes)


def _looks_throwaway(process: Process, path: Value) -> bool:
    inside = machine.in_project(spell(path))
    is_among_tests = bool(inside) and process.is_test_code(f"{inside}/")
    return is_among_tests or machine.is_temporary(path) or is_test_name(posixpath.basename(spell(path)))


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
    if parts[2] == "0":
        return Store("disposable", f"{label}, where none can listen", origin, path=label)
    patterns = [pattern.lower() for pattern in process.codebase.settings.disposable_hosts]
    if "*" not in name and any(fnmatchcase(each.lower(), pattern) for each in (name, label) for pattern in patterns):
        return Store("disposable", label, origin, path=label)
    if "*" in label and any(fnmatchcase(pattern, label.lower()) or name == "*" for pattern in patterns):
        return Store("unknown", label, origin, cause_of(process, host))
    return Store("server", label, origin, cause_of(process, host) if name == "*" else None, label)
