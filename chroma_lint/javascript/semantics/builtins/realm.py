"""The global object, and the built-in objects, each of which is put together when it is first used."""

from __future__ import annotations

import math
import re
from collections.abc import Hashable
from functools import partial
from pathlib import Path

from chroma_lint.engine.values import MISSING, Arguments, Const, Module, Native, Value
from chroma_lint.javascript.semantics import implicit
from chroma_lint.javascript.semantics.builtins import (
    arrays,
    collections,
    functions,
    json_text,
    numbers,
    reflection,
    regexps,
    texts,
    timing,
)
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import (
    NULL,
    SYMBOLS,
    UNDEFINED,
    Builtin,
    Intrinsic,
    Model,
    Modelled,
    Object,
    Symbol,
    this_of,
    traits_of,
)
from chroma_lint.javascript.syntax.invented import DYNAMIC_IMPORT, MAKE_ELEMENT

_CODED: dict[str, dict[str, Model]] = {}
"""For each global, its members by their path below it. The empty path is the global's own call.

The names that start with `$` are for the built-in sources.
"""
for _module in (arrays, collections, functions, json_text, numbers, reflection, regexps, texts, timing):
    for _name, _model in _module.FUNCTIONS.items():
        _CODED.setdefault(_name.partition(".")[0], {})[_name.partition(".")[2]] = _model
_SOURCES = Path(__file__).parent / "sources"
_WITH_SOURCE = {**{name: name for name in ("Array", "Iterator", "Map", "Object", "Promise")}, "Set": "Map"}
"""The sources that add to coded objects. They export `statics` and `methods`."""
_ERRORS = (
    "Error",
    "AggregateError",
    "EvalError",
    "RangeError",
    "ReferenceError",
    "SyntaxError",
    "TypeError",
    "URIError",
)
_FROM_SOURCE = {
    **dict.fromkeys(_ERRORS, "errors"),
    **dict.fromkeys(("structuredClone", "$throughJson", "WeakRef"), "globals"),
}
_SAME_AS = {"WeakMap": "Map", "WeakSet": "Set", "global": "globalThis"}
_CONSTANTS: dict[str, Value] = {"undefined": UNDEFINED, "NaN": Const(math.nan), "Infinity": Const(math.inf)}
_PLATFORM = re.compile(
    "Abort(?:Controller|Signal)|(?:Shared)?ArrayBuffer|Atomics|BigInt|(?:Big)?(?:Int|Uint|Float)[0-9]+(?:Clamped)?Array"
    "|Blob|BroadcastChannel|Buffer|CustomEvent|DOMException|DataView|Date|Event(?:Target)?|File|FinalizationRegistry"
    "|FormData|Headers|Intl|Message(?:Channel|Port)|(?:Readable|Transform|Writable)Stream|Request|Response"
    "|Text(?:De|En)coder|URL(?:SearchParams)?|WebAssembly|atob|btoa|crypto|decodeURI|(?:un)?escape|fetch|performance"
)
_NOT_MODELLED = {
    "Array": "prototype.toLocaleString",
    "Math": "acos acosh asin asinh atan atan2 atanh cbrt clz32 cos cosh exp expm1"
    " fround hypot imul log log10 log1p log2 random sin sinh tan tanh",
    "Number": "prototype.toExponential prototype.toLocaleString prototype.toPrecision",
    "Object": "isExtensible isFrozen isSealed prototype.toLocaleString",
    "Reflect": "isExtensible",
    "String": "fromCodePoint prototype.isWellFormed prototype.localeCompare prototype.normalize prototype.toWellFormed",
    "Symbol": "keyFor",
    "Function": "prototype.toString",
}
"""Standard members whose results are unknown."""


class Globals(Modelled):
    __slots__ = ()

    def attribute(self, js: JavaScript, name: str) -> Value:
        is_private = name.startswith("$") and not js.it.frame.module.is_model
        return MISSING if name in self.slots or is_private else js.realm.find(name)


class Realm:
    def __init__(self, js: JavaScript) -> None:
        self.js = js
        self.globals = Globals()
        self.module = Module("", "", is_model=True)
        self.symbols: dict[str, Symbol] = {}
        """Those of `Symbol.for`."""
        self._made: dict[str, Value] = {**_CONSTANTS, "globalThis": self.globals}
        self._prototypes: dict[str, Object] = {}
        self._sources: dict[str, Value] = {}

    def find(self, name: str) -> Value:
        """A global as the platform supplies it, or MISSING."""
        if name not in self._made:
            with self.js.it.heap.timeless():
                self._made[name] = self._make(name)
        return self._made[name]

    def prototype(self, name: str) -> Object:
        if name not in self._prototypes:
            self.find(name)
        return self._prototypes[name]

    def prototype_slots(self, name: str) -> dict[Hashable, Value]:
        return self.prototype(name).slots

    def _make(self, name: str) -> Value:
        js, library = self.js, self.js.library
        if name in _SAME_AS:
            return self.find(_SAME_AS[name])
        if name in _CODED:
            return self._assemble(name)
        if name in _FROM_SOURCE:
            return js.get(self._source(_FROM_SOURCE[name]), name)
        if name == DYNAMIC_IMPORT:
            return Native("import", js.modules.dynamic_import)
        if name == MAKE_ELEMENT:
            return library.external("react.createElement")
        if name in ("process", "console"):
            return library.package(name)
        if library.has_model(f"globalThis.{name}"):
            return library.value(f"globalThis.{name}")
        return library.external(f"globalThis.{name}") if _PLATFORM.fullmatch(name) else MISSING

    def _assemble(self, name: str) -> Value:
        js, members = self.js, dict(_CODED[name])
        members.update({path: partial(_unknown, f"{name}.{path}") for path in _NOT_MODELLED.get(name, "").split()})
        call = members.pop("", None)
        whole: Object = Intrinsic() if call is None else Builtin(None, name, partial(call, js))
        prototype = Intrinsic(NULL if name == "Object" else None)
        self._made[name], self._prototypes[name] = whole, prototype
        if call is not None and name[0].isupper():
            whole.slots["prototype"], prototype.slots["constructor"] = prototype, whole
        for path, model in members.items():
            holder, key = (
                (prototype, path.removeprefix("prototype.")) if path.startswith("prototype.") else (whole, path)
            )
            holder.slots[SYMBOLS[key[1:]] if key[0] == "@" else key] = Native(key, partial(model, js))
        whole.slots.update(SYMBOLS.items() if name == "Symbol" else numbers.CONSTANTS.get(name, {}).items())
        if name in _WITH_SOURCE:
            for holder, part in ((whole, "statics"), (prototype, "methods")):
                if isinstance(written := js.get(self._source(_WITH_SOURCE[name]), part), Object):
                    holder.slots.update(written.slots)
        for holder in (whole, prototype):
            traits_of(holder).hidden.update(holder.slots)
        return whole

    def _source(self, name: str) -> Value:
        if name not in self._sources:
            self.js.modules.run_model(_SOURCES / f"{name}.js", lambda exports: self._sources.update({name: exports}))
        return self._sources[name]


def _unknown(name: str, js: JavaScript, arguments: Arguments) -> Value:
    implicit.may_use(js, [this_of(arguments), *arguments.values()], implicit.CONVERTED)
    return js.data(this_of(arguments), *arguments.positional, plain=True)
