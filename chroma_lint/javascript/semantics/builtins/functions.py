"""Functions as objects, symbols, proxies, and code in strings."""

from __future__ import annotations

from chroma_lint.engine.narrowing import lift, to_boolean
from chroma_lint.engine.values import Arguments, Items, Unknown, Value, boolean, string
from chroma_lint.javascript.semantics import comparisons
from chroma_lint.javascript.semantics.builtins.support import on_first, on_this
from chroma_lint.javascript.semantics.code_in_text import run_text
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import (
    BoundFunction,
    External,
    Model,
    Proxy,
    Symbol,
    argument,
    arguments_from,
    is_nullish,
    this_of,
)
from chroma_lint.javascript.syntax.invented import TARGET


def _call(js: JavaScript, function: Value, this: Value, items: Items) -> Value:
    return js.it.call(function, Arguments(list(items.known), more_positional=items.rest, receiver=this))


def _apply(js: JavaScript, function: Value, this: Value, given: Value) -> Value:
    return js.it.each(
        given, lambda option: _call(js, function, this, Items() if is_nullish(option) else js.iterate(option))
    )


def _construct(js: JavaScript, arguments: Arguments) -> Value:
    items = js.it.iterate(argument(arguments, 1))
    target: dict[str, Value] = {TARGET: argument(arguments, 2)} if len(arguments.positional) > 2 else {}
    return js.it.call(argument(arguments, 0), Arguments(list(items.known), target, items.rest, construct=True))


def _symbol(js: JavaScript, arguments: Arguments) -> Value:
    return Symbol(string(argument(arguments, 0)) or "")


def _shared_symbol(js: JavaScript, key: Value, arguments: Arguments) -> Value:
    name = string(key)
    return js.data(key, truth=True) if name is None else js.realm.symbols.setdefault(name, Symbol(name))


FUNCTIONS: dict[str, Model] = {
    "Function": run_text,
    "eval": run_text,
    "$unknown": lambda js, given: js.data(*given.positional, plain=True),
    "$isUnknown": lambda js, given: lift(
        js.it, lambda value: boolean(isinstance(value, (Unknown, External))), argument(given, 0)
    ),
    "Function.prototype.call": lambda js, given: _call(
        js, this_of(given), argument(given, 0), arguments_from(given, 1)
    ),
    "Function.prototype.apply": lambda js, given: _apply(js, this_of(given), argument(given, 0), argument(given, 1)),
    "Function.prototype.bind": lambda js, given: BoundFunction(
        this_of(given), argument(given, 0), tuple(given.positional[1:])
    ),
    "Function.prototype.@hasInstance": on_this(
        lambda js, cls, given: comparisons.inherits(js, argument(given, 0), cls)
    ),
    "Reflect.apply": lambda js, given: _apply(js, argument(given, 0), argument(given, 1), argument(given, 2)),
    "Reflect.construct": _construct,
    "Proxy": lambda js, given: Proxy(argument(given, 0), argument(given, 1)),
    "Symbol": _symbol,
    "Symbol.for": on_first(_shared_symbol),
    "Symbol.prototype.toString": lambda js, given: js.it.to_text(this_of(given)),
    "Boolean": lambda js, given: to_boolean(js.it, argument(given, 0)),
    "Boolean.prototype.toString": lambda js, given: js.it.to_text(this_of(given)),
}
