"""Reading and writing a property whose key is known. No target here is a `Choice` unless a function says so."""

from __future__ import annotations

from collections.abc import Hashable

from chroma_lint.engine import originals
from chroma_lint.engine.containers import OTHERS, Seq
from chroma_lint.engine.forgetting import added_by_a_skipped_call
from chroma_lint.engine.generators import Generator
from chroma_lint.engine.holdings import leads_to
from chroma_lint.engine.joins import MAX_KNOWN_ITEMS, fresh, join, may_be_missing, or_else, present
from chroma_lint.engine.journal import journal, maker_of
from chroma_lint.engine.later_uses import as_stored_in, may_assign, may_read
from chroma_lint.engine.libraries import note_read
from chroma_lint.engine.narrowing import lift
from chroma_lint.engine.strings import is_text
from chroma_lint.engine.values import (
    MISSING,
    TRUE,
    Cause,
    Choice,
    Const,
    Function,
    Items,
    Link,
    Native,
    Obj,
    Text,
    Unknown,
    Value,
    current,
    integer,
    options,
    string,
)
from chroma_lint.javascript.semantics import errors, implicit, refusals
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import (
    BASE,
    FROZEN,
    NULL,
    PROTO,
    TRAITS,
    UNDEFINED,
    Accessor,
    Builtin,
    Class,
    External,
    Intrinsic,
    Key,
    Modelled,
    Object,
    Proxy,
    Super,
    Symbol,
    Traits,
    is_function,
    is_nullish,
    is_undefined,
    kind_of,
    of_kind,
    traits_of,
)
from chroma_lint.javascript.syntax.invented import is_private_key

ANONYMOUS = "<anonymous>"
_PLAIN = frozenset({Object, Intrinsic})
_READY = frozenset({Const, Function, Object, Native, Class, Seq, Builtin, Symbol, Text})
_OF_UNKNOWNS = {
    **dict.fromkeys(("startsWith", "endsWith", "includes", "trim", "toLowerCase"), "String"),
    **dict.fromkeys(("then", "catch", "finally"), "Promise"),
}
_MAX_CHAIN = 200


def prototype_of(js: JavaScript, value: Value) -> Value:
    if isinstance(value, Object):
        if type(value) is Proxy:
            implicit.may_trap(js, value, "getPrototypeOf")
            return lift(js.it, lambda target: prototype_of(js, target), value.target)
        own_prototype = value.slots.get(PROTO) or value.proto
        return own_prototype or js.realm.prototype("Function" if value.is_callable else "Object")
    if isinstance(value, (Unknown, External)):
        return js.realm.prototype(kind.capitalize()) if (kind := kind_of(value)) else js.data(value)
    if isinstance(value, Obj) and PROTO in value.slots:
        return value.slots[PROTO]
    if type(value) is Seq:
        return js.realm.prototype("Array" if value.kind == "array" else "Iterator")
    if is_nullish(value):
        return NULL
    if type(value) is Const and type(value.value) is not str:
        return js.realm.prototype("Boolean" if type(value.value) is bool else "Number")
    name = "Function" if is_function(value) else "String" if is_text(value) else type(value).__name__
    return js.realm.prototype(
        "Iterator" if type(value) is Generator else name if name in ("Function", "String", "Symbol") else "Object"
    )


def index_of(key: Hashable) -> int | None:
    is_index = type(key) is str and key.isdigit() and key.isascii() and len(key) < 10 and (key[0] != "0" or key == "0")
    return int(str(key)) if is_index else None


def own(js: JavaScript, holder: Value, key: Key) -> Value:
    """An own property as it is stored. It may be, or include, MISSING."""
    if isinstance(holder, Modelled) and type(key) is str and (found := holder.attribute(js, key)) is not MISSING:
        return found
    if type(holder) is Proxy:
        implicit.may_trap(js, holder, "getOwnPropertyDescriptor")
        return lift(js.it, lambda target: own(js, target, key), holder.target)
    if isinstance(holder, Obj) and key in holder.slots:
        return current(holder.slots[key])
    if type(holder) is Seq and holder.kind == "array":
        if (index := index_of(key)) is not None:
            return element(holder, index)
        if key == "length":
            known, rest = holder.items.known, holder.items.rest
            return (
                Const(len(known))
                if rest is None
                else of_kind(js.data(rest, truth=bool(known) or None, plain=True), "number")
            )
    elif is_text(holder):
        return _of_text(js, holder, key)
    elif isinstance(holder, (Function, Class, Builtin, Native)):
        return _of_function(holder, key)
    return MISSING


def element(array: Seq, index: int) -> Value:
    found = array.at(index)
    return join([found, MISSING]) if index >= len(array.items.known) else found


def _of_text(js: JavaScript, text: Value, key: Key) -> Value:
    index = index_of(key)
    if key in ("byteLength", "buffer"):  # A file's buffer is taken for its text.
        return js.it.unknown("it may be a buffer", doubtful=True)
    if index is None and key != "length":
        return MISSING
    known = string(text)
    if known is None or max(known, default="") > "\uffff":
        return js.data(text, truth=js.it.truth(text) if index is None else None)
    return Const(len(known)) if index is None else Const(known[index]) if index < len(known) else MISSING


def _of_function(function: Function | Class | Builtin | Native, key: Key) -> Value:
    source = function.constructor if isinstance(function, Class) else function
    if key == "name":
        name = function.node.name if isinstance(function, Function) else function.name
        return Const("" if name == ANONYMOUS else name.rpartition(".")[2])
    if key == "length":
        given = (
            [each for each in source.node.parameters if each.kind == "positional"]
            if isinstance(source, Function)
            else []
        )
        return Const(next((index for index, each in enumerate(given) if each.default is not None), len(given)))
    if key == "prototype" and isinstance(function, Function) and function.node.style in ("", "named"):
        # Made on demand, as if it had been there from the start.
        with journal.making_late(maker_of(function.slots)):
            prototype = function.slots[key] = Object()
        prototype.born = function.born
        prototype.slots["constructor"] = function
        traits_of(prototype).hidden.add("constructor")
        traits_of(function).hidden.add(key)
        return prototype
    return MISSING


def get(js: JavaScript, target: Value, key: Key) -> Value:
    if type(target) is Const and is_nullish(target):
        return errors.type_error(js, target, f"{key} is read from {_spelt(target)}")
    if type(target) is Super:
        return js.it.each(prototype_of(js, target.home), lambda parent: read(js, parent, key, target.this))
    return read(js, target, key, target)


def _spelt(value: Value) -> str:
    return "undefined" if is_undefined(value) else "null"


def read(js: JavaScript, holder: Value, key: Key, receiver: Value) -> Value:
    """Looks along the chain of prototypes that starts at `holder`."""
    for _ in range(_MAX_CHAIN):
        kind = type(holder)
        if kind in _PLAIN:
            assert isinstance(holder, Object)
            found = holder.slots.get(key, MISSING)
        elif holder is NULL:
            break
        elif isinstance(holder, (Unknown, External, Proxy, Choice)):
            return _read_elsewhere(js, holder, key, receiver)
        else:
            found = own(js, holder, key)
        if found is not MISSING:
            return found if type(found) in _READY else _resolve(js, found, holder, key, receiver)
        holder = prototype_of(js, holder)
    return _absent(js, receiver, key)


def _resolve(js: JavaScript, found: Value, holder: Value, key: Key, receiver: Value) -> Value:
    found = current(found)
    if type(found) is Accessor:
        return UNDEFINED if found.getter is UNDEFINED else js.apply(found.getter, this=receiver)
    if type(found) is Link:
        return found.read()
    if found is MISSING:
        return read(js, prototype_of(js, holder), key, receiver)
    if type(found) is Choice and any(
        option is MISSING or isinstance(option, (Accessor, Link)) for option in found.options
    ):
        return js.it.each(found, lambda option: _resolve(js, option, holder, key, receiver))
    return found


def _read_elsewhere(js: JavaScript, holder: Value, key: Key, receiver: Value) -> Value:
    if isinstance(holder, Choice):
        return js.it.each(holder, lambda option: read(js, option, key, receiver))
    if isinstance(holder, Proxy):
        name = key if isinstance(key, Symbol) else Const(key)
        return js.trap(holder, "get", (name, receiver), lambda target: read(js, target, key, receiver))
    # A chain that ends in a library's class goes on with that class's instance. It has none of the project's symbols.
    root = js.realm.prototype("Object")
    if isinstance(receiver, Object) and (key in root.slots or BASE in receiver.slots or isinstance(key, Symbol)):
        return read(js, root, key, receiver)
    if isinstance(holder, External) and isinstance(receiver, Class) and not js.library.has_model(holder.name):
        return js.library.inherited_by(receiver, holder, key)
    if isinstance(holder, External):
        return js.library.attribute(holder, key)
    assert isinstance(holder, Unknown)
    return _of_unknown(js, holder, key)


def _of_unknown(js: JavaScript, target: Unknown, key: Key) -> Value:
    if target.leftovers:
        may_read(js.it, target, key)
    if (kind := kind_of(target)) and key != "length" and index_of(key) is None:
        return read(js, js.realm.prototype(kind.capitalize()), key, target)
    if target.keeper is not None and target.keeper.slots and leads_to(target.keeper, js.it.wanted & js.it.reach.sites):
        note_read(js.it, target.keeper, str(key))
    fields = target.attributes()

    def make_up() -> Value:
        if isinstance(key, str) and key in js.process.flags:
            return js.process.flag_as_name(key)
        if key in _OF_UNKNOWNS:
            return js.realm.prototype_slots(_OF_UNKNOWNS[str(key)])[key]
        # Configuration stays as it is, so a guard on one read holds for the next. Other state may change.
        return fields.remember(key, target.derived) if target.doubt is not None else target.derived()

    return or_else(fields.slots.get(key, MISSING), make_up)


def _absent(js: JavaScript, receiver: Value, key: Key) -> Value:
    if isinstance(receiver, Obj):
        slots = receiver.slots
        if BASE in slots:
            return js.it.each(slots[BASE], lambda base: UNDEFINED if base is MISSING else get(js, base, key))
        if OTHERS in slots:
            others = fresh(present(current(slots[OTHERS])))
            return others if type(others) is Unknown else join([others, UNDEFINED])
        for holder in (receiver, *receiver.inherits_from()) if index_of(key) is None else ():
            if type(key) is str and (added := added_by_a_skipped_call(js.it, holder, key)) is not MISSING:
                return or_else(added, lambda: UNDEFINED)
    elif type(receiver) is Text and receiver.hole.doubt is not None and key != "then":
        return receiver.hole.derived()  # it may be an array that `includes` was taken to narrow
    return UNDEFINED


def put(js: JavaScript, target: Value, key: Key, value: Value, receiver: Value | None = None) -> None:
    """Assigns, or for MISSING deletes. A refused write throws only where that is expected, since suites pass."""
    if key == "prepareStackTrace" and is_function(value):
        js.jobs.overtaking.install([value], Cause("it is called for the stack of any error", js.it.place()))
    if type(target) is Super:
        js.it.for_each(prototype_of(js, target.home), lambda parent: put(js, parent, key, value, target.this))
    elif isinstance(target, Proxy):
        _put_through(js, target, key, value, receiver or target)
    elif isinstance(target, Unknown) and receiver is None:
        js.it.heap.write(target.attributes(), key, as_stored_in(target, UNDEFINED if value is MISSING else value))
        js.library.store_in(target, value)
        may_assign(js.it, target, key)
        originals.assign(js.it, target, key, value)
    elif isinstance(target, External) and receiver is None:
        js.library.set_attribute(target, key, UNDEFINED if value is MISSING else value)
    elif is_nullish(target):
        errors.type_error(js, target, f"{key} is set on {_spelt(target)}")
    elif type(target) is Object and dict.get(target.slots, FROZEN) is TRUE and _accessor(js, target, key) is None:
        if errors.is_expected(js):
            js.it.may_raise(js.error("TypeError", "the object is frozen"))
    elif value is MISSING or (accessor := _accessor(js, target, key)) is None:
        if receiver is None:
            change(js, target, key, value, "delete" if value is MISSING else "assign")
        else:
            js.it.for_each(receiver, lambda option: define(js, option, key, value))
    else:
        js.it.for_each(accessor, lambda option: _put_by(js, option, receiver or target, key, value))


def change(js: JavaScript, target: Value, key: Key, value: Value, how: refusals.Change) -> None:
    """Like `define`, for a change that the program asks for."""
    if refusals.may_refuse(js, target, key, how) and refusals.goes_unnoticed(js, target, how):
        refusals.perhaps(js, lambda: define(js, target, key, value))
    else:
        define(js, target, key, value)


def _put_by(js: JavaScript, found: Value, receiver: Value, key: Key, value: Value) -> None:
    if type(found) is not Accessor:
        define(js, receiver, key, value)
    elif found.setter is not UNDEFINED:
        js.apply(found.setter, value, this=receiver)
    elif errors.is_expected(js):
        js.it.may_raise(js.error("TypeError", f"{key} has no setter"))


def _put_through(js: JavaScript, proxy: Proxy, key: Key, value: Value, receiver: Value) -> None:
    def plainly(target: Value) -> Value:
        put(js, target, key, value, None if receiver is proxy and _accessor(js, target, key) is None else receiver)
        return UNDEFINED

    name = key if isinstance(key, Symbol) else Const(key)
    trap, handed = ("deleteProperty", [name]) if value is MISSING else ("set", [name, value, receiver])
    js.trap(proxy, trap, handed, plainly)


def _accessor(js: JavaScript, holder: Value, key: Key) -> Value | None:
    """The nearest property of that key, if it may be an accessor."""
    for _ in range(_MAX_CHAIN):
        if not isinstance(holder, (Object, Function)):
            break
        if (found := holder.slots.get(key)) is not None:
            return found if any(type(option) is Accessor for option in options(found)) else None
        holder = prototype_of(js, holder)
    return None


def define(js: JavaScript, target: Value, key: Key, value: Value) -> None:
    """Stores an own property, whatever setters there are."""
    it = js.it
    if type(target) is Object and BASE not in target.slots:
        it.heap.write(target, key, value)
    elif isinstance(target, Modelled) and isinstance(key, str) and type(value) is not Accessor:
        target.set_attribute(js, key, value)
    elif isinstance(target, Proxy):
        implicit.may_trap(js, target, "defineProperty")
        it.for_each(target.target, lambda inner: define(js, inner, key, value))
    elif isinstance(target, (Unknown, External)):
        put(js, target, key, js.apply(value.getter) if type(value) is Accessor else value)
    elif type(target) is Seq and (key == "length" or index_of(key) is not None):
        _store_element(js, target, index_of(key), UNDEFINED if value is MISSING else value)
    elif isinstance(target, Obj):
        base = target.slots.get(BASE)
        if isinstance(base, Modelled) and isinstance(key, str) and base.attribute(js, key) is not MISSING:
            base.set_attribute(js, key, value)
        it.heap.write(target, key, value)


def _store_element(js: JavaScript, array: Seq, index: int | None, value: Value) -> None:
    """An index of None sets the length."""
    known, rest = array.items.known, array.items.rest
    size = integer(value) if index is None else max(index + 1, len(known))
    if size is None or not 0 <= size <= MAX_KNOWN_ITEMS or (rest is not None and size > len(known)):
        anything = join([*array.items.all(), UNDEFINED, *([] if index is None else [value])])
        array.replace(js.it, Items(() if size is None else known, anything))
        return
    known = (*known, *[UNDEFINED] * (size - len(known)))
    array.replace(
        js.it, Items(known[:size]) if index is None else Items((*known[:index], value, *known[index + 1 :]), rest)
    )


def define_member(js: JavaScript, target: Obj, key: Key, function: Value, role: str) -> None:
    """Adds a method, a getter or a setter."""
    if role in ("get", "set"):
        old = target.slots.get(key)
        pair = old if isinstance(old, Accessor) else Accessor(UNDEFINED, UNDEFINED)
        function = Accessor(function, pair.setter) if role == "get" else Accessor(pair.getter, function)
    js.it.heap.write(target, key, function)


def keys(js: JavaScript, obj: Value, *, hidden: bool = False, symbols: bool = False) -> list[Key]:
    """The own keys that it may have, in the language's order."""
    if type(obj) is Proxy:
        implicit.may_trap(js, obj, "ownKeys", "getOwnPropertyDescriptor")
        targets = (key for target in options(obj.target) for key in keys(js, target, hidden=hidden, symbols=symbols))
        return list(dict.fromkeys(targets))
    if isinstance(obj, Modelled) and (names := obj.names(js)) is not None:
        return list(names)
    slots = obj.slots if isinstance(obj, Obj) and not isinstance(obj, Unknown) else {}
    traits = slots.get(TRAITS)
    left_out = traits.hidden if isinstance(traits, Traits) and not hidden else ()
    words = [key for key in slots if type(key) is str and key not in left_out and not is_private_key(key)]
    if any(word[:1].isdigit() for word in words):
        words.sort(key=lambda word: (index_of(word) is None, index_of(word) or 0))
    size = (
        len(obj.items.known) if type(obj) is Seq and obj.kind == "array" else len((string(obj) or "")[:MAX_KNOWN_ITEMS])
    )
    found: list[Key] = [*map(str, range(size)), *words]
    js.it.steps += len(found) // 2
    return [*found, *(key for key in slots if type(key) is Symbol and key not in left_out)] if symbols else found


def is_certain(js: JavaScript, obj: Value, key: Key) -> bool:
    return not may_be_missing(own(js, obj, key))
