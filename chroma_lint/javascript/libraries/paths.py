"""`path`, `url` and `os`. Paths are strings on the imagined machine."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable
from functools import partial
from urllib.parse import urljoin, urlsplit

from chroma_lint.engine import strings
from chroma_lint.engine.exceptions import LIBRARY_ERROR
from chroma_lint.engine.narrowing import lift
from chroma_lint.engine.spelling import spell
from chroma_lint.engine.values import MISSING, Arguments, Const, Native, Value, string
from chroma_lint.javascript.semantics.builtins.support import pure
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import Model, Modelled, Object, argument, is_undefined
from chroma_lint.system import machine
from chroma_lint.system.home import home

_FILE = "file://"
_URL_PARTS = ("hostname", "host", "port", "protocol", "pathname", "origin", "search", "hash", "username", "password")
_DEFAULT_PORTS = {"http": 80, "https": 443}


class Url(Modelled):
    __slots__ = ()
    has_setters = True

    def __init__(self, text: Value) -> None:
        Object.__init__(self)
        self.slots["href"] = text

    def attribute(self, js: JavaScript, name: str) -> Value:
        if name in ("toString", "toJSON"):
            return Native(name, lambda _: self.slots["href"])
        if name in self.slots or name not in (*_URL_PARTS, "searchParams"):
            return MISSING
        return lift(js.it, partial(_url_part, js, name), self.slots["href"])

    def set_attribute(self, js: JavaScript, name: str, value: Value) -> None:
        js.it.heap.write(self, "href", js.data(value, self.slots["href"], truth=True, plain=True))
        js.it.heap.write(self, name, value)


def _url_part(js: JavaScript, name: str, url: Value) -> Value:
    if name == "pathname" and machine.known_start(url).startswith(_FILE):
        return _without_scheme(url)
    try:
        parts = urlsplit(string(url) or "")
        port = "" if parts.port in (None, _DEFAULT_PORTS.get(parts.scheme)) else str(parts.port)
    except ValueError:
        return js.data(url)
    host = f"{parts.hostname or ''}:{port}".rstrip(":")
    known = {"hostname": parts.hostname or "", "host": host, "port": port, "protocol": f"{parts.scheme}:"}
    known |= {"pathname": parts.path or "/", "origin": f"{parts.scheme}://{host}"}
    return Const(known[name], strings.origin_of([url])) if parts.scheme and name in known else js.data(url)


def _make_url(js: JavaScript, arguments: Arguments) -> Value:
    text, base = js.it.to_text(argument(arguments, 0)), argument(arguments, 1)
    if is_undefined(base):
        if not re.match(r"\w+:(?!/*$)", spell(text)):
            js.it.may_raise(LIBRARY_ERROR)
        return Url(text)
    return Url(lift(js.it, partial(strings.through, urljoin), js.it.to_text(base), text))


def _without_scheme(text: Value) -> Value:
    return strings.through(lambda url: url.removeprefix(_FILE), text)


def path_in(js: JavaScript, arguments: Arguments, index: int = 0) -> Value:
    """An argument that is a path or a file's URL, as a path."""
    return lift(js.it, _without_scheme, js.it.to_text(argument(arguments, index)))


def _normal(path: str) -> str:
    normal = posixpath.normpath(path).replace("//", "/")
    return f"{normal}/" if path.endswith("/") and normal != "/" else normal


def _parts(js: JavaScript, arguments: Arguments) -> list[Value]:
    more = [] if arguments.more_positional is None else [js.data(arguments.more_positional)]
    return [*map(js.it.to_text, arguments.positional), *more]


def _join(js: JavaScript, arguments: Arguments) -> Value:
    glue = partial(strings.through, lambda *parts: _normal("/".join(filter(None, parts))))
    return lift(js.it, glue, *_parts(js, arguments))


def _resolve(js: JavaScript, arguments: Arguments) -> Value:
    joined = lift(js.it, partial(strings.through, posixpath.join), Const(""), *_parts(js, arguments))
    return js.process.resolve(joined)


def _dirname(js: JavaScript, arguments: Arguments) -> Value:
    def one(path: Value) -> Value:
        if string(path) is None and "/" not in machine.known_start(path):
            return js.data(path)
        return strings.through(lambda text: posixpath.dirname(text.rstrip("/") or text) or ".", path)

    return lift(js.it, one, js.it.to_text(argument(arguments, 0)))


def _basename(path: str, suffix: str = "") -> str:
    name = posixpath.basename(path.rstrip("/"))
    return name.removesuffix(suffix) or name


def _parse(path: str) -> dict[str, str]:
    name, suffix = posixpath.splitext(_basename(path))
    return {
        "root": "/" * path.startswith("/"),
        "dir": posixpath.dirname(path),
        "base": name + suffix,
        "name": name,
        "ext": suffix,
    }


def _relative(start: str, end: str) -> str:
    found = posixpath.relpath(posixpath.join(machine.ROOT, end), posixpath.join(machine.ROOT, start))
    return "" if found == "." else found


def _file_url(js: JavaScript, arguments: Arguments) -> Value:
    return Url(strings.concatenate(js.it, [Const(_FILE), js.process.resolve(path_in(js, arguments))]))


FUNCTIONS: dict[str, Model] = {
    "path.join": _join,
    "path.normalize": _join,
    "path.resolve": _resolve,
    "path.dirname": _dirname,
    "path.basename": pure(_basename),
    "path.extname": pure(lambda path: posixpath.splitext(path)[1]),
    "path.isAbsolute": pure(posixpath.isabs),
    "path.parse": pure(_parse),
    "path.relative": pure(_relative),
    "url.fileURLToPath": path_in,
    "url.pathToFileURL": _file_url,
    "url.URL": _make_url,
    "globalThis.URL": _make_url,
    "os.tmpdir": lambda js, _: Const(machine.TEMP),
    "os.homedir": lambda js, _: home(js.process),
}
VALUES: dict[str, Callable[[JavaScript], Value]] = {
    "path.sep": lambda js: Const("/"),
    "path.delimiter": lambda js: Const(":"),
    "os.EOL": lambda js: Const("\n"),
}
ALIASES = {"path.posix": "path", "path/posix": "path", "pathe": "path"}
