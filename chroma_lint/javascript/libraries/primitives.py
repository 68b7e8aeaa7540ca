"""What the models in `sources/` can ask that JavaScript has no words for. Their names start with `$`."""

from __future__ import annotations

import posixpath

from chroma_lint.engine import libraries
from chroma_lint.engine.containers import Seq
from chroma_lint.engine.keepers import SERVICE, Keeper, callbacks_in, keep
from chroma_lint.engine.narrowing import lift
from chroma_lint.engine.values import Arguments, Cause, Const, Items, Obj, Unknown, Value, boolean, string
from chroma_lint.javascript.libraries.paths import path_in
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import (
    DECORATED_BY_LIBRARIES,
    TYPES,
    UNDEFINED,
    External,
    Model,
    Object,
    argument,
    is_function,
)
from chroma_lint.system import machine


def _cause(js: JavaScript, arguments: Arguments) -> Cause:
    return Cause(string(argument(arguments, 0)) or "a library may call it", js.it.place())


def _may_call(js: JavaScript, arguments: Arguments) -> Value:
    """`$mayCall(reason, ...values)`"""
    libraries.may_call(js.it, callbacks_in(js.it, arguments.positional[1:]), _cause(js, arguments))
    return UNDEFINED


def _library(js: JavaScript, arguments: Arguments) -> Value:
    """`$library(reason, ...kept)`: an object of a library's, which holds the values and may call them when used."""
    keep(js.it, keeper := Keeper(SERVICE), callbacks_in(js.it, arguments.positional[1:]))
    return Unknown(_cause(js, arguments), doubtful=True, truth=True, keeper=keeper)


def _library_name(js: JavaScript, arguments: Arguments) -> Value:
    return lift(
        js.it, lambda each: Const(each.name) if isinstance(each, External) else UNDEFINED, argument(arguments, 0)
    )


def _has_own_method(js: JavaScript, arguments: Arguments) -> Value:
    """Whether the project has written that method, rather than a library's base class."""
    name = string(argument(arguments, 1)) or ""

    def has(holder: Value) -> Value:
        found = js.get(holder, name) if isinstance(holder, Object) else UNDEFINED
        return lift(js.it, lambda each: boolean(is_function(each)), found)

    return js.it.each(argument(arguments, 0), has)


def _slot(holder: Value, key: Value) -> Value | None:
    return holder.slots.get(key) if isinstance(holder, Obj) else None


def _load_below(js: JavaScript, arguments: Arguments) -> Value:
    """Each script below a directory as a pair of its own directory and its exports. An index hides its neighbours."""
    root = machine.in_project(string(path_in(js, arguments)) or "")
    sources = js.process.codebase.sources("javascript")
    if root is None:
        js.it.give_up("the directory whose files are loaded isn't known", js.it.reach.within(sources))
        return js.array()
    root = root if js.process.codebase.is_directory(root) else root.replace("dist", "src", 1)
    below = [path for path in sources if path.startswith(f"{root}/") and not path.endswith(".d.ts")]
    indexes = {posixpath.dirname(path): path for path in below if posixpath.basename(path).startswith("index.")}
    paths = [path for path in below if indexes.get(posixpath.dirname(path), path) == path]
    pairs = (
        js.array(Const(posixpath.dirname(path)[len(root) + 1 :]), js.modules.load_file(path))
        for path in paths
        if not js.process.is_test_code(path)
    )
    return js.array(*pairs)


_PRIMITIVES: dict[str, Model] = {
    "mayCall": _may_call,
    "library": _library,
    "libraryName": _library_name,
    "hasOwnMethod": _has_own_method,
    "loadBelow": _load_below,
    "typesOf": lambda js, given: _slot(argument(given, 0), TYPES) or UNDEFINED,
    "decoratedByLibraries": lambda js, given: (
        _slot(argument(given, 0), DECORATED_BY_LIBRARIES) or Seq("array", Items())
    ),
}
FUNCTIONS = {f"globalThis.${name}": model for name, model in _PRIMITIVES.items()}
