"""Calls that come up all the time and decide nothing: logging, warnings, clocks, random names and source text."""

from __future__ import annotations

from functools import partial

from chroma_lint.engine.containers import contents
from chroma_lint.engine.exceptions import LIBRARY_ERROR
from chroma_lint.engine.flow import fork
from chroma_lint.engine.holdings import leads_to
from chroma_lint.engine.libraries import may_call
from chroma_lint.engine.lifetimes import Trove
from chroma_lint.engine.originals import may_be, note_recorded, objects_among
from chroma_lint.engine.values import (
    NONE,
    Arguments,
    Bound,
    Cause,
    Function,
    Marker,
    Native,
    Obj,
    Unknown,
    Value,
    options,
)
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import Instance, Model, Modelled

_HANDLER = Marker("HANDLER")
_LOGS = ("debug", "info", "warning", "warn", "error", "exception", "critical", "fatal", "log", "setLevel")
_OF_OTHER_LOGGERS = ("success", "trace", "msg")
_DERIVE = ("bind", "new", "opt", "patch", "getChild")
_NEVER_EMPTY = {
    "uuid": ("uuid1", "uuid4"),
    "secrets": ("token_hex", "token_urlsafe", "token_bytes"),
    "time": ("time", "time_ns", "monotonic", "perf_counter", "strftime"),
    "os": ("getpid", "urandom"),
    "datetime.datetime": ("now", "utcnow", "today"),
    "datetime.date": ("today",),
    "inspect": ("getsource", "getsourcelines", "getsourcefile", "getfile"),
}


class Logger(Modelled):
    __slots__ = ()
    type_names = ("logging.Logger",)

    def attribute(self, py: Python, name: str) -> Value:
        if name in self.slots:
            return Modelled.attribute(self, py, name)
        if name in _DERIVE:
            return Native(name, lambda arguments: self)
        if name in (*_LOGS, *_OF_OTHER_LOGGERS):
            return Native(name, partial(_log, py))
        if name in ("addHandler", "addFilter"):
            return Native(name, partial(_add_handler, py))
        return py.it.unknown("it belongs to a logger")


def _add_handler(py: Python, arguments: Arguments) -> Value:
    for handler in (each for value in arguments.values() for each in options(value) if type(each) is Unknown):
        may_be(handler, [py.it.entry.recorded, py.it.on_record])
    for added in arguments.positional[:1]:
        py.it.heap.write(py.library.external("logging"), (_HANDLER, added.identity()), added)
    py.install(arguments.values(), Cause("a logger may call it", py.it.place()))
    return NONE


def _log(py: Python, arguments: Arguments) -> Value:
    """The message is put together only if some handler wants it."""
    note_recorded(py.it, arguments.values())
    given = (*arguments.values(), *contents(arguments.get(None, "extra")))
    shared = (each for each in given if isinstance(each, Obj) and each.born < py.it.entry.born)
    note_recorded(py.it, shared, by_an_older_object=True)
    if logged := objects_among(arguments.values()):
        _hand_to_handlers(py, logged)
    for value in (option for argument in arguments.positional for option in options(argument)):
        if isinstance(value, Instance) and leads_to(value, py.it.wanted):
            methods = (py.special(value, name) for name in ("__str__", "__repr__"))
            shown = [each for each in methods if isinstance(each, Bound) and leads_to(each.function, py.it.wanted)]
            may_call(py.it, shown, Cause("a logger may turn it into text", py.it.place()))
    return NONE


def _hand_to_handlers(py: Python, logged: list[Value]) -> None:
    """Those of the project's may change what the record holds."""
    slots, it, held = py.library.external("logging").slots, py.it, Trove()
    held.add(logged)
    record = may_be(it.unknown("it is a logger's record", truth=True), [held])
    added = (
        each
        for key in list(dict.keys(slots))
        if type(key) is tuple and key[0] is _HANDLER
        for each in options(slots[key])
    )
    for handler in added:
        named = (py.special(handler, name) for name in ("emit", "filter", "handle"))
        for method in [handler] if isinstance(handler, (Function, Bound)) else filter(None, named):
            if not any(frame.function is getattr(method, "function", method) for frame in it.frames()):
                fork(it, [partial(_call, py, method, record), lambda: None], Cause("a logger may call it", it.place()))


def _call(py: Python, method: Value, record: Value) -> None:
    py.it.apply(method, record)


def _warn(py: Python, arguments: Arguments) -> Value:
    note_recorded(py.it, arguments.values())
    py.it.may_raise(LIBRARY_ERROR)  # A filter may turn it into an error.
    return NONE


def _nothing(py: Python, arguments: Arguments) -> Value:
    return NONE


def is_random_name(value: Unknown) -> bool:
    """Whether it holds only letters, digits and dashes."""
    return value.cause.reason in (
        "it comes from uuid.uuid4()",
        "it comes from uuid.uuid1()",
        "it comes from secrets.token_hex()",
    )


def _never_empty(name: str, py: Python, arguments: Arguments) -> Value:
    value = py.it.unknown(f"it comes from {name}()", truth=True)
    if name.startswith("uuid."):
        value.attributes().slots["hex"] = value.derived(truth=True)
    return value


_NAMES = [f"{module}.{name}" for module, names in _NEVER_EMPTY.items() for name in names]
FUNCTIONS: dict[str, Model] = {
    **dict.fromkeys(("logging.getLogger", "structlog.get_logger", "structlog.getLogger"), lambda py, _: Logger()),
    **{f"loguru.logger.{name}": _log for name in (*_LOGS, *_OF_OTHER_LOGGERS)},
    **{f"loguru.logger.{name}": lambda py, _: Logger() for name in _DERIVE},
    **{f"logging.{name}": _log for name in (*_LOGS, "disable")},
    "logging.basicConfig": _add_handler,
    **{f"warnings.{name}": _nothing for name in ("filterwarnings", "simplefilter")},
    "warnings.warn": _warn,
    **{name: partial(_never_empty, name) for name in _NAMES},
}
