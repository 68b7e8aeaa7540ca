"""Calls that come up all the time and decide nothing: logging, warnings, clocks, random names and source text."""

from __future__ import annotations

from functools import partial

from chroma_lint.engine.values import NONE, Arguments, Native, Value
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import Model, Modelled

_LOGS = ("debug", "info", "warning", "warn", "error", "exception", "critical", "fatal", "log", "setLevel")
_OF_OTHER_LOGGERS = ("success", "trace", "msg")
_DERIVE = ("bind", "new", "opt", "patch", "getChild")
_LOG = Native("log", lambda arguments: NONE)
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
        return _LOG if name in (*_LOGS, *_OF_OTHER_LOGGERS) else py.it.unknown("it belongs to a logger")


def _nothing(py: Python, arguments: Arguments) -> Value:
    return NONE


def _never_empty(name: str, py: Python, arguments: Arguments) -> Value:
    value = py.it.unknown(f"it comes from {name}()", truth=True)
    if name.startswith("uuid."):
        value.attributes().slots["hex"] = value.derived(truth=True)
    return value


_NAMES = [f"{module}.{name}" for module, names in _NEVER_EMPTY.items() for name in names]
FUNCTIONS: dict[str, Model] = {
    **dict.fromkeys(("logging.getLogger", "structlog.get_logger", "structlog.getLogger"), lambda py, _: Logger()),
    **{f"loguru.logger.{name}": _nothing for name in (*_LOGS, *_OF_OTHER_LOGGERS)},
    **{f"loguru.logger.{name}": lambda py, _: Logger() for name in _DERIVE},
    **{f"logging.{name}": _nothing for name in (*_LOGS, "basicConfig", "disable")},
    **{f"warnings.{name}": _nothing for name in ("warn", "filterwarnings", "simplefilter")},
    "time.sleep": _nothing,
    **{name: partial(_never_empty, name) for name in _NAMES},
}
