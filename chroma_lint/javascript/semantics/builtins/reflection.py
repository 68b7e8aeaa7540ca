"""`Object` and `Reflect`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from chroma_lint.engine.containers import Seq
from chroma_lint.engine.flow import fork_values
from chroma_lint.engine.journal import journal, maker_of
from chroma_lint.engine.narrowing import either, lift
from chroma_lint.engine.values import (
    FALSE,
    MISSING,
    TRUE,
    Arguments,
    Cause,
    Const,
    Function,
    Link,
    Marker,
    Obj,
    Unknown,
    Value,
    boolean,
    options,
    string,
)
from chroma_lint.javascript.semantics import comparisons, implicit, keyed, properties, refusals
from chroma_lint.javascript.semantics.builtins.support import on_first, on_this
from chroma_lint.javascript.semantics.conversions import type_of
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import (
    FROZEN,
    PROTO,
    SEALED,
    SYMBOLS,
    TRAITS,
    UNDEFINED,
    Accessor,
    External,
    Key,
    Model,
    Object,
    Symbol,
    Traits,
    argument,
    is_nullish,
    is_object,
    is_undefined,
    this_of,
    traits_of,
)

_NO_TRAITS = Traits()


def _traits(obj: Value) -> Traits:
    traits = obj.slots.get(TRAITS) if isinstance(obj, Obj) else None
    return traits if isinstance(traits, Traits) else _NO_TRAITS


def _listing(make: Callable[[JavaScript, Value, Callable[[], Value]], Value]) -> Model:
    return on_first(lambda js, obj, _: Seq("array", keyed.listing(js, obj, partial(make, js))))


def _own_keys(kinds: tuple[type, ...]) -> Model:
    def listed(js: JavaScript, obj: Value, arguments: Arguments) -> Value:
        names = [name for name in properties.keys(js, obj, hidden=True, symbols=True) if isinstance(name, kinds)]
        return Seq("array", keyed.listing(js, obj, lambda key, _: key, names))

    return on_first(listed)


def _assign(js: JavaScript, arguments: Arguments) -> Value:
    target = argument(arguments, 0)
    for index in range(1, len(arguments.positional) + (arguments.more_positional is not None)):
        keyed.copy(js, target, argument(arguments, index), assign=True)
    return target


def _define(js: JavaScript, obj: Value, arguments: Arguments) -> Value:
    it = js.it

    def known(descriptor: Value, name: Key) -> Value:
        old, value = properties.own(js, obj, name), js.get(descriptor, "value")
        getter, setter = js.get(descriptor, "get"), js.get(descriptor, "set")
        if isinstance(descriptor, Unknown):
            pass
        elif not is_undefined(getter) or not is_undefined(setter):
            before = old if isinstance(old, Accessor) else Accessor(UNDEFINED, UNDEFINED)
            value = Accessor(
                before.getter if is_undefined(getter) else getter, before.setter if is_undefined(setter) else setter
            )
        elif old is not MISSING and properties.own(js, descriptor, "value") is MISSING:
            value = old
        properties.change(js, obj, name, value, "define")
        if isinstance(obj, Obj) and not isinstance(obj, Unknown):
            traits = traits_of(obj)
            lacks = {"enumerable": traits.hidden, "writable": traits.fixed, "configurable": traits.permanent}
            for word, lacking in lacks.items():
                given = js.get(descriptor, word)
                if old is MISSING or not is_undefined(given):
                    (lacking.add if it.truth(given) is False else lacking.discard)(name)
        return obj

    def vague(descriptor: Value, key: Value) -> Value:
        value = js.get(descriptor, "value")
        keyed.put_any(
            js,
            obj,
            key,
            it.unknown("a getter has a computed name", doubtful=True, lost=True) if is_undefined(value) else value,
        )
        return obj

    return it.each(
        argument(arguments, 2),
        lambda each: keyed.with_key(js, argument(arguments, 1), partial(known, each), partial(vague, each)),
    )


def _describe(js: JavaScript, obj: Value, arguments: Arguments) -> Value:
    if isinstance(obj, (Unknown, External)):
        return js.data(obj)

    def of(name: Key, stored: Value) -> Value:
        if stored is MISSING:
            more = keyed.others(js, obj)
            return UNDEFINED if more is None else js.data(more)
        traits = _traits(obj)
        shared: dict[str, Value] = {
            "enumerable": boolean(name not in traits.hidden),
            "configurable": either() if name in traits.hidden | traits.fixed else TRUE,
        }
        if isinstance(stored, Accessor):
            return js.object({"get": stored.getter, "set": stored.setter, **shared})
        return js.object(
            {
                "value": stored.read() if type(stored) is Link else stored,
                "writable": boolean(name not in traits.fixed),
                **shared,
            }
        )

    def known(name: Key) -> Value:
        return js.it.each(properties.own(js, obj, name), partial(of, name))

    return keyed.with_key(js, argument(arguments, 1), known, js.data)


def _create(js: JavaScript, arguments: Arguments) -> Value:
    made = Object(argument(arguments, 0))
    if len(arguments.positional) > 1:
        js.apply(js.get(js.realm.find("Object"), "defineProperties"), made, argument(arguments, 1))
    return made


def _set_prototype(js: JavaScript, obj: Value, arguments: Arguments) -> Value:
    implicit.may_trap(js, obj, "setPrototypeOf")
    if isinstance(obj, Obj) and not dict.keys(obj.slots).isdisjoint((FROZEN, SEALED)):
        js.it.may_raise(js.error("TypeError", refusals.REASON))
    elif isinstance(obj, Object) and maker_of(obj.slots) is journal.maker:
        obj.proto = argument(arguments, 1)
    elif isinstance(obj, Obj) and is_object(obj):
        js.it.heap.write(obj, PROTO, argument(arguments, 1))
    return obj


def _reflect_get(js: JavaScript, obj: Value, arguments: Arguments) -> Value:
    key, receiver = argument(arguments, 1), argument(arguments, 2) if len(arguments.positional) > 2 else obj
    # A proxy that forwards to its target has none of the target's fallbacks.
    receiver = obj if isinstance(obj, (Unknown, External)) else receiver
    return keyed.with_key(js, key, lambda name: properties.read(js, obj, name, receiver), partial(keyed.get, js, obj))


def _reflect_change(how: refusals.Change, js: JavaScript, obj: Value, arguments: Arguments) -> Value:
    """It says whether the object has accepted the change."""
    key = argument(arguments, 1)

    def accept() -> Value:
        if how == "define":
            _define(js, obj, arguments)
        else:
            js.it.set_item(obj, key, argument(arguments, 2) if how == "assign" else MISSING)
        return TRUE

    if not any(refusals.may_refuse(js, obj, string(each) or each, how) for each in options(key)):
        return accept()
    return fork_values(js.it, [accept, lambda: FALSE], Cause(refusals.REASON, js.it.place()))


def _tag(js: JavaScript, this: Value, arguments: Arguments) -> Value:
    if isinstance(this, (Unknown, External)):
        return js.data(this, truth=True, plain=True)
    if is_nullish(this):
        return Const("[object Undefined]" if is_undefined(this) else "[object Null]")
    name = string(js.get(this, SYMBOLS["toStringTag"])) or (string(type_of(js, this)) or "").capitalize()
    if name == "Object" and properties.prototype_of(js, this) is not js.realm.prototype("Object"):
        for kind in ("Array", "Map", "Set", "Promise", "RegExp", "Error"):
            if js.it.truth(comparisons.inherits(js, this, js.realm.find(kind))):
                return Const(f"[object {kind}]")
    return Const(f"[object {name}]")


def _same(js: JavaScript, arguments: Arguments) -> Value:
    left, right = argument(arguments, 0), argument(arguments, 1)
    return TRUE if left.identity() == right.identity() else comparisons.identical(js, left, right)


def _is_enumerable(js: JavaScript, this: Value, arguments: Arguments) -> Value:
    key = argument(arguments, 0)
    return FALSE if (string(key) or key) in _traits(this).hidden else keyed.has(js, this, key, inherited=False)


def _lock(slot: Marker, js: JavaScript, obj: Value, arguments: Arguments) -> Value:
    implicit.may_trap(js, obj, "preventExtensions", "isExtensible", "ownKeys", "defineProperty")
    if isinstance(obj, (Object, Function, Seq)):
        js.it.heap.write(obj, slot, TRUE)
    return obj


_IN_BOTH: dict[str, Model] = {
    "getOwnPropertyDescriptor": on_first(_describe),
    "getPrototypeOf": lambda js, given: lift(js.it, partial(properties.prototype_of, js), argument(given, 0)),
    "setPrototypeOf": on_first(_set_prototype),
    "preventExtensions": on_first(partial(_lock, SEALED)),
}
FUNCTIONS: dict[str, Model] = {
    **{f"{owner}.{name}": model for owner in ("Object", "Reflect") for name, model in _IN_BOTH.items()},
    "Object": on_first(lambda js, value, _: value if is_object(value) or isinstance(value, Unknown) else Object()),
    "Object.assign": _assign,
    "Object.create": _create,
    "Object.defineProperty": on_first(_define),
    "Object.entries": _listing(lambda js, key, read: js.array(key, read())),
    "Object.keys": _listing(lambda js, key, read: key),
    "Object.values": _listing(lambda js, key, read: read()),
    "Object.freeze": on_first(partial(_lock, FROZEN)),
    "Object.seal": on_first(partial(_lock, SEALED)),
    "Object.getOwnPropertyNames": _own_keys((str,)),
    "Object.getOwnPropertySymbols": _own_keys((Symbol,)),
    "Object.hasOwn": lambda js, given: keyed.has(js, argument(given, 0), argument(given, 1), inherited=False),
    "Object.is": _same,
    "Object.prototype.hasOwnProperty": lambda js, given: keyed.has(
        js, this_of(given), argument(given, 0), inherited=False
    ),
    "Object.prototype.isPrototypeOf": lambda js, given: lift(
        js.it, partial(comparisons.lies_under, js), argument(given, 0), this_of(given)
    ),
    "Object.prototype.propertyIsEnumerable": on_this(_is_enumerable),
    "Object.prototype.toString": on_this(_tag),
    "Object.prototype.valueOf": lambda js, given: this_of(given),
    "Reflect.defineProperty": on_first(partial(_reflect_change, "define")),
    "Reflect.deleteProperty": on_first(partial(_reflect_change, "delete")),
    "Reflect.get": on_first(_reflect_get),
    "Reflect.has": lambda js, given: keyed.has(js, argument(given, 0), argument(given, 1), inherited=True),
    "Reflect.ownKeys": _own_keys((str, Symbol)),
    "Reflect.set": on_first(partial(_reflect_change, "assign")),
}
