"""The language's operators, and those that lowering invents."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import partial

from chroma_lint.engine import strings
from chroma_lint.engine.containers import Seq
from chroma_lint.engine.joins import is_number, or_else
from chroma_lint.engine.narrowing import lift, negate
from chroma_lint.engine.values import (
    MISSING,
    TRUE,
    Const,
    Items,
    Link,
    Scope,
    Value,
    boolean,
    current,
    integer,
    options,
    string,
)
from chroma_lint.javascript.semantics import classes, comparisons, errors, exports, keyed
from chroma_lint.javascript.semantics.conversions import number, to_number, to_primitive, type_of
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import (
    SYMBOLS,
    UNDEFINED,
    Key,
    Object,
    Super,
    Symbol,
    is_nullish,
    is_object,
    kind_of,
    of_kind,
    traits_of,
)
from chroma_lint.javascript.syntax.literals import normal


def int32(value: float) -> int:
    return (int(value) + 2**31) % 2**32 - 2**31 if math.isfinite(value) else 0


def _divide(left: float, right: float) -> float:
    return left / right if right else left * math.inf


_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
    "%": math.fmod,
    "**": math.pow,
    "&": lambda left, right: int32(left) & int32(right),
    "|": lambda left, right: int32(left) | int32(right),
    "^": lambda left, right: int32(left) ^ int32(right),
    "<<": lambda left, right: int32(int32(left) << (int32(right) & 31)),
    ">>": lambda left, right: int32(left) >> (int32(right) & 31),
    ">>>": lambda left, right: (int32(left) % 2**32) >> (int32(right) & 31),
}


def _on_primitives(js: JavaScript, action: Callable[[Value, Value], Value], left: Value, right: Value) -> Value:
    if type(left) is Const and type(right) is Const:
        return action(left, right)
    left, right = (
        js.it.each(side, partial(to_primitive, js)) if any(map(is_object, options(side))) else current(side)
        for side in (left, right)
    )
    return lift(js.it, action, left, right)


def _calculate(js: JavaScript, sign: str, left: Value, right: Value) -> Value:
    if sign == "+" and (strings.is_text(left) or strings.is_text(right)):
        return strings.concatenate(js.it, [js.to_text(left), js.to_text(right)])
    if type(left) is Const and type(right) is Const:
        try:
            return Const(normal(_ARITHMETIC[sign](number(left.value), number(right.value))))
        except (OverflowError, ValueError):
            pass
    unknown = js.data(left, right, plain=True)
    is_numeric = sign != "+" or all(type(side) is Const or kind_of(side) == "number" for side in (left, right))
    return of_kind(unknown, "number") if is_numeric else unknown


def _arithmetic(sign: str, js: JavaScript, left: Value, right: Value) -> Value:
    return _on_primitives(js, partial(_calculate, js, sign), left, right)


def _order(sign: str, js: JavaScript, left: Value, right: Value) -> Value:
    return _on_primitives(js, partial(comparisons.order, js, sign), left, right)


def _present(value: Value) -> Value:
    """For `?.`. An unknown value goes on along the chain, whose unknown result covers `undefined`."""
    return Const(UNDEFINED.value, value.origin) if isinstance(value, Const) and is_nullish(value) else TRUE


def _fallback(js: JavaScript, unset: Value, default: Value) -> Value:
    """A default remembers the environment variable that it stands in for."""
    unset = current(unset)
    if (
        type(unset) is Const
        and type(default) is Const
        and unset.origin is not None
        and unset.origin.note
        and is_nullish(unset)
    ):
        return Const(
            default.value,
            (default.origin or unset.origin)._replace(note=unset.origin.note, influence=unset.origin.influence),
        )
    return default


def _declared(js: JavaScript, name: Value) -> Value:
    """A variable, or `undefined` if there is none."""
    word = string(name) or ""
    scope: Scope | None = js.it.frame.scope
    while scope is not None and word not in scope.slots:
        scope = scope.parent
    found = js.get(js.globals, word) if scope is None else or_else(scope.slots[word], lambda: UNDEFINED)
    return found.read() if type(found) is Link else found


def _omit(js: JavaScript, source: Value, *taken: Value) -> Value:
    names: list[Key] = [key if isinstance(key, Symbol) else string(js.it.to_text(key)) or "" for key in taken]
    keyed.copy(js, rest := Object(), source, omit=names)
    return rest


def _rest(js: JavaScript, array: Value, start: Value) -> Value:
    items = js.it.iterate(array)
    return Seq("array", Items(items.known[integer(start) :], items.rest))


def _strings(js: JavaScript, cooked: Value, raw: Value) -> Value:
    assert isinstance(cooked, Seq)
    cooked.slots["raw"] = raw
    traits_of(cooked).hidden.add("raw")
    return cooked


def _enum(js: JavaScript, whole: Value, name: Value, value: Value) -> Value:
    js.it.set_item(whole, name, value)
    if is_number(value):
        js.it.set_item(whole, value, name)
    return UNDEFINED


def _define(js: JavaScript, target: Value, key: Value, value: Value) -> Value:
    js.it.for_each(target, lambda option: keyed.put(js, option, key, value, define=True))
    return UNDEFINED


def _dispose(js: JavaScript, resource: Value) -> Value:
    for name in () if is_nullish(resource) else ("asyncDispose", "dispose"):
        if not is_nullish(method := js.get(resource, SYMBOLS[name])):
            return js.wait(js.apply(method, this=resource))
    return UNDEFINED


def _keys(js: JavaScript, target: Value) -> Value:
    return js.it.each(target, lambda option: Seq("array", keyed.enumerate_keys(js, option)))


OPERATORS: dict[str, Callable[..., Value]] = {
    **{sign: partial(_arithmetic, sign) for sign in _ARITHMETIC},
    **{sign: partial(_order, sign) for sign in comparisons.ORDERS},
    "===": comparisons.identical,
    "==": comparisons.equal,
    "!==": lambda js, left, right: negate(js.it, comparisons.identical(js, left, right)),
    "!=": lambda js, left, right: negate(js.it, comparisons.equal(js, left, right)),
    "instanceof": comparisons.instance_of,
    "in": lambda js, key, target: keyed.has(js, target, key, inherited=True),
    "unary +": lambda js, value: js.it.each(value, partial(to_number, js)),
    "unary -": lambda js, value: _arithmetic("-", js, Const(0), value),
    "unary ~": lambda js, value: _arithmetic("^", js, value, Const(-1)),
    "typeof": lambda js, value: lift(js.it, partial(type_of, js), value),
    "void": lambda js, *_: UNDEFINED,
    "await": lambda js, value: js.wait(value),
    "present": lambda js, value: lift(js.it, _present, value),
    "fallback": _fallback,
    "declared": _declared,
    "declared here": lambda js, name: or_else(js.it.frame.scope.slots.get(string(name), MISSING), lambda: UNDEFINED),
    "omit": _omit,
    "rest": _rest,
    "strings": _strings,
    "enum": _enum,
    "define": _define,
    "keys": _keys,
    "dispose": lambda js, resource: js.it.each(resource, partial(_dispose, js)),
    "types": classes.note_types,
    "unknown": lambda js, reason: js.it.unknown(string(reason) or "", doubtful=True, lost=True),
    "bigint": lambda js, number: js.it.unknown("it is a BigInt", doubtful=True, truth=js.it.truth(number)),
    "assigns a constant": lambda js, value: errors.fail(js, "TypeError", "a constant is assigned"),
    "regexp": lambda js, pattern, flags: js.construct(js.realm.find("RegExp"), pattern, flags),
    "super": lambda js, home, this: Super(home, this),
    "parent": classes.parent_of,
    "adopt": classes.adopt,
    "fields": classes.initialise,
    "meta": lambda js: js.modules.meta(),
    "namespace": exports.open_namespace,
    "export": lambda js, exported, local: exports.export(js, string(exported) or "", string(local) or ""),
    "keeps unused imports": lambda js: boolean(js.modules.keeps_unused_imports(js.it.frame.module.path)),
}
