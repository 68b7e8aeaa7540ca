"""Chroma's `Settings` as Python code sees it. The class itself is in sources/."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from chroma_lint.chroma import settings
from chroma_lint.chroma.events import Store
from chroma_lint.engine.containers import Table
from chroma_lint.engine.joins import join, or_else
from chroma_lint.engine.values import (
    MISSING,
    NONE,
    TRUE,
    Arguments,
    Const,
    Marker,
    Obj,
    Unknown,
    Value,
    options,
    string,
)
from chroma_lint.python.libraries.third_party.declarations import Field
from chroma_lint.python.libraries.third_party.settings_sources import SettingsValidation
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import Instance, Model

_CLASS = "_chroma_settings.Settings"
_AT_IMPORT = Marker("AT_IMPORT")
_CONFIGURED = Marker("CONFIGURED")


class _Snapshot(Obj):
    """The fields of settings that the project hasn't asked for yet. It is much quicker to make than they are."""

    __slots__ = ()

    def __init__(self, fields: dict[str, Value]) -> None:
        Obj.__init__(self)
        self.slots.update(fields.items())


class _SettingsLoader(SettingsValidation):
    """Chroma's own variables, and its `.env`, count as unset unless the project sets them."""

    def from_environment(self, name: str) -> Value:
        if name.lower() in settings.DEFAULT_FIELDS:
            return settings.variable(self.py.process, name.lower())
        return super().from_environment(name)

    def from_files(self) -> Value:
        is_usual = string(self.config.values.get("env_file", NONE)) == settings.DOTENV
        return Table() if is_usual and settings.dotenv_text(self.py.process) is None else super().from_files()

    def fallback(self, field: Field, default: Value) -> Value:
        return default


def _load(py: Python, arguments: Arguments) -> Value:
    """`load(settings, keywords)`. A field may be spelt in any letter case."""
    given = Arguments()
    py.spread_keywords(arguments.get(1), given)
    given.keywords = {
        key.lower() if key.lower() in settings.DEFAULT_FIELDS else key: v for key, v in given.keywords.items()
    }
    if isinstance(instance := arguments.get(0), Instance):
        _SettingsLoader(py, instance).load(given)
    return NONE


def is_settings(py: Python, value: Value) -> bool:
    return isinstance(value, Instance) and py.library.value(_CLASS) in value.cls.mro


def fields_of(py: Python, given: Value, *, at_import: bool) -> dict[str, Value]:
    """What a client takes from an argument. Without one it takes the defaults of now, or those of the import."""
    if isinstance(given, Unknown):
        return {name: given.derived() for name in settings.DEFAULT_FIELDS}
    if isinstance(given, Table):
        spread = Arguments()
        py.spread_keywords(given, spread)
        given = py.it.call(py.library.value(_CLASS), spread)
    elif not is_settings(py, given):
        if not at_import:
            return settings.from_environment(py.process)
        given = capture(py)
    return {name: py.it.each(given, partial(_field, py, name)) for name in settings.DEFAULT_FIELDS}


def _field(py: Python, name: str, holder: Value) -> Value:
    return holder.slots[name] if isinstance(holder, _Snapshot) else py.it.get_attribute(holder, name)


def capture(py: Python) -> Value:
    """The settings that a bare `Client()` uses: those of the moment when chromadb was first imported."""
    module = py.library.external("chromadb")
    found = or_else(module.slots.get(_AT_IMPORT, MISSING), lambda: _Snapshot(settings.from_environment(py.process)))
    if found is not module.slots.get(_AT_IMPORT):
        py.it.heap.write(module, _AT_IMPORT, found)
    return found


def with_fields(py: Python, fields: dict[str, Value]) -> Value:
    return py.it.apply(py.it.get_attribute(py.library.value(_CLASS), "model_construct"), **fields)


def of_stores(py: Python, stores: Iterable[Store]) -> Value:
    return join(with_fields(py, _fields_for(store)) for store in stores)


def _fields_for(store: Store) -> dict[str, Value]:
    if store.kind in ("server", "disposable"):
        return {"chroma_api_impl": Const(settings.SERVER_API), "chroma_server_host": Const(store.path)}
    if store.kind == "unknown" and store.cause is not None:
        return {name: Unknown(store.cause) for name in settings.DEFAULT_FIELDS}
    return {} if store.kind == "memory" else {"is_persistent": TRUE, "persist_directory": Const(store.path)}


def _get_settings(py: Python, arguments: Arguments) -> Value:
    module = py.library.external("chromadb")

    def at_import() -> Value:
        made = with_fields(py, fields_of(py, MISSING, at_import=True)) if _is_snapshot(capture(py)) else capture(py)
        py.it.heap.write(module, _AT_IMPORT, made)
        return made

    return or_else(module.slots.get(_CONFIGURED, MISSING), at_import)


def _is_snapshot(value: Value) -> bool:
    return any(isinstance(option, _Snapshot) for option in options(value))


def _configure(py: Python, arguments: Arguments) -> Value:
    py.it.heap.write(py.library.external("chromadb"), _CONFIGURED, py.it.call(py.library.value(_CLASS), arguments))
    return NONE


def system(py: Python, arguments: Arguments) -> Value:
    made = py.it.unknown("it belongs to Chroma's System", truth=True)
    made.attributes().slots["settings"] = arguments.get(0, "settings")
    return made


FUNCTIONS: dict[str, Model] = {
    "_chroma_settings.load": _load,
    "chromadb.config.System": system,
    "chromadb.get_settings": _get_settings,
    "chromadb.configure": _configure,
}
