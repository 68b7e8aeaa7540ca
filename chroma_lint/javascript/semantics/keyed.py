"""Properties whose keys are computed, and operations on all the properties of an object."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import partial

from chroma_lint.engine import originals, skipping, strings
from chroma_lint.engine.containers import OTHERS, Seq
from chroma_lint.engine.holdings import leads_to
from chroma_lint.engine.joins import MAX_OPTIONS, fresh, join, may_be_missing, present
from chroma_lint.engine.later_uses import may_assign, may_read
from chroma_lint.engine.libraries import holding
from chroma_lint.engine.narrowing import doubt_of, either, lift, to_boolean
from chroma_lint.engine.values import (
    FALSE,
    MISSING,
    TRUE,
    Cause,
    Const,
    Function,
    Items,
    Link,
    Obj,
    Text,
    Unknown,
    Value,
    current,
    options,
    string,
)
from chroma_lint.javascript.semantics import implicit, properties
from chroma_lint.javascript.semantics.environment import Variables
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import (
    BASE,
    NULL,
    UNDEFINED,
    Accessor,
    External,
    Intrinsic,
    Key,
    Namespace,
    Object,
    Proxy,
    Super,
    Symbol,
    base_of,
    is_function,
    is_nullish,
    is_object,
    is_undefined,
)

_MAX_OBJECTS = 12

_LAST_KEY, _LAST_VALUE = (OTHERS, "key"), (OTHERS, "value")
"""The last write under a key that isn't known. One slot for each such key would make loops quadratic."""


def as_value(key: Key) -> Value:
    return Const(key) if isinstance(key, str) else key


def with_key(js: JavaScript, key: Value, known: Callable[[Key], Value], vague: Callable[[Value], Value]) -> Value:
    """Acts on each option of a key. `vague` gets those that are only partly known."""
    if type(key) is Const and type(key.value) is str:
        return known(key.value)

    def act(text: Value) -> Value:
        word = string(text)
        return vague(text) if word is None else known(word)

    return js.it.each(
        key, lambda option: known(option) if type(option) is Symbol else js.it.each(js.to_text(option), act)
    )


def get(js: JavaScript, target: Value, key: Value) -> Value:
    return with_key(js, key, lambda name: properties.get(js, target, name), partial(_get_vague, js, target))


def _get_vague(js: JavaScript, target: Value, text: Value) -> Value:
    found = _get_any(js, target, text)
    return join([found, holding(js.it, js.data(text).derived(), target)]) if target.is_resource else found


def put(js: JavaScript, target: Value, key: Value, value: Value, *, define: bool = False) -> None:
    def known(name: Key) -> Value:
        (properties.define if define else properties.put)(js, target, name, value)
        return UNDEFINED

    with_key(js, key, known, lambda text: put_any(js, target, text, value))


def _may_be(key: Value, name: Key) -> bool:
    return not isinstance(key, Text) or (isinstance(name, str) and strings.may_equal(key, name))


def own_chain(js: JavaScript, holder: Value) -> list[Value]:
    """The object and the project's own prototypes above it."""
    found = [holder]
    while isinstance(holder, Obj) and not isinstance(holder, (Unknown, External)):
        holder = properties.prototype_of(js, holder)
        if type(holder) is Intrinsic or holder is NULL or holder in found:
            break
        found.append(holder)
    return found


def _get_any(js: JavaScript, target: Value, key: Value) -> Value:
    """Any property that the key may name. What a getter gives is unknown."""
    it = js.it
    if isinstance(target, Variables):
        return js.process.variable(key, UNDEFINED, target.table)
    if isinstance(target, Proxy):
        return js.trap(target, "get", (key, target), lambda inner: _get_any(js, inner, key))
    if isinstance(target, Super):
        return _get_any(js, target.home, key)
    if not isinstance(target, Obj) or isinstance(target, (Unknown, External)):
        may_read(it, target, None)
        if type(target) is External and target.targets:
            it.note_gap(Cause("a constructor is picked by a name that isn't known", it.place()), target.targets)
        return js.data(target, key)
    same = current(target.slots.get(_LAST_VALUE, MISSING))
    if target.slots.get(_LAST_KEY, MISSING).identity() == key.identity() and not may_be_missing(same):
        return same
    found: list[Value] = [UNDEFINED]
    doubt = doubt_of(key)
    for holder in own_chain(js, target):
        names = [
            name for name in properties.keys(js, holder, hidden=True) if _may_be(key, name) and name != "constructor"
        ]
        stored = [option for name in names for option in options(properties.own(js, holder, name))]
        found += [option.read() if type(option) is Link else option for option in stored if option is not MISSING]
        found += filter(None, [others(js, holder)])
        if stored and holder is not target:
            doubt = doubt or Cause("a method is picked by a computed name", it.place())
    if accessors := [option for option in found if type(option) is Accessor]:
        getter = it.unknown("a getter is picked by a computed name", doubtful=True, lost=True)
        for accessor in accessors:
            implicit.may_run(js, accessor.getter, target, getter.cause.reason)
        found = [getter if type(option) is Accessor else option for option in found]
    return fresh(join(_thinned(js, found), doubt, it.place()))


def _thinned(js: JavaScript, found: list[Value]) -> list[Value]:
    """Trying each of many functions or objects costs much, so an unknown stands for those that lead to no target."""
    it, objects = js.it, sum(map(is_object, found))
    it.steps += len(found) // 4
    if sum(map(is_function, found)) <= 1 and objects <= _MAX_OBJECTS:
        return found
    if objects > MAX_OPTIONS:
        return [it.unknown("it is picked by a computed name", doubtful=True, lost=True)]
    it.steps += objects * 5

    def matters(value: Value) -> bool:
        if isinstance(value, Function) and skipping.may_matter(it, [value]):
            return True
        return not is_object(value) or isinstance(value, External) or leads_to(value, it.wanted)

    kept = list(filter(matters, found))
    return kept if len(kept) == len(found) else [*kept, it.unknown("it is picked by a computed name", doubtful=True)]


def put_any(js: JavaScript, target: Value, key: Value, value: Value) -> Value:
    """Only data is taken to be overwritten: methods keep their meaning, and a setter changes nothing."""
    it = js.it
    if isinstance(target, Variables):
        target.table.put(it, key, value if value is MISSING else it.to_text(value))
    elif isinstance(target, Proxy):
        js.trap(target, "set", (key, value, target), lambda inner: put_any(js, inner, key, value))
    elif isinstance(target, Unknown):
        js.library.store_in(target, value)
        may_assign(it, target, None)
        originals.assign(it, target, None, value)
    elif type(target) is Seq:
        stored = UNDEFINED if value is MISSING else value
        known = tuple(join([old, stored]) for old in target.items.known)
        target.replace(it, Items(known, join([target.items.rest or stored, stored])))
    elif isinstance(target, (Object, Function)):
        _try_setters(js, target, key, value)
        for name in properties.keys(js, target):
            old = target.slots.get(name, MISSING)
            if (
                old is not MISSING
                and _may_be(key, name)
                and not isinstance(old, (Accessor, Link))
                and not is_function(old)
            ):
                it.heap.write(target, name, join([old, fresh(value)], doubt_of(key), it.place()))
        it.heap.write(target, _LAST_KEY, key)
        it.heap.write(target, _LAST_VALUE, value)
        if value is not MISSING:
            it.heap.write(target, OTHERS, join([present(target.slots.get(OTHERS, value)), value]))
    return UNDEFINED


def _try_setters(js: JavaScript, target: Obj, key: Value, value: Value) -> None:
    for holder in (target, *target.inherits_from()) if value is not MISSING else ():
        for name, held in list(dict.items(holder.slots)):
            if type(held) is Accessor and _may_be(key, str(name)):
                implicit.may_run(js, held.setter, target, "a setter is picked by a computed name", value)


def others(js: JavaScript, obj: Value) -> Value | None:
    """The values under keys that aren't known, if there may be any."""
    if isinstance(obj, (Unknown, External, Text)):
        may_read(js.it, obj, None)
        return js.data(obj)
    if isinstance(obj, Variables):
        return obj.table.others()
    if isinstance(obj, Proxy):
        if js.get(obj.handler, "ownKeys") is not UNDEFINED:
            return js.it.unknown("a proxy makes up the keys", doubtful=True, lost=True)
        found = [more for target in options(obj.target) if (more := others(js, target)) is not None]
        return join(found) if found else None
    if type(obj) is Seq:
        return obj.items.rest and fresh(obj.items.rest)
    if isinstance(obj, Obj) and OTHERS in obj.slots:
        return fresh(present(current(obj.slots[OTHERS])))
    base = base_of(obj)
    return others(js, base) if isinstance(base, Variables) or (type(obj) is Namespace and base is not obj) else None


def listing(
    js: JavaScript, obj: Value, make: Callable[[Value, Callable[[], Value]], Value], names: list[Key] | None = None
) -> Items:
    """What `make` gives for each own key, and a way to read its value. From the first uncertain key, order is lost."""
    known: list[Value] = []
    rest: list[Value] = []
    for name in properties.keys(js, obj) if names is None else names:
        made = make(as_value(name), partial(properties.read, js, obj, name, obj))
        (known if not rest and properties.is_certain(js, obj, name) else rest).append(made)
    if (more := others(js, obj)) is not None:
        rest.append(make(js.data(more, plain=True), lambda: more))
    return Items(tuple(known), join(rest) if rest else None)


def enumerate_keys(js: JavaScript, obj: Value) -> Items:
    """The keys that `for...in` visits."""
    items = listing(js, obj, lambda key, _: key)
    seen = set(map(string, items.all()))
    inherited = [name for holder in own_chain(js, obj)[1:] for name in properties.keys(js, holder) if name not in seen]
    return Items((*items.known, *map(as_value, dict.fromkeys(inherited))), items.rest)


def copy(js: JavaScript, target: Value, source: Value, *, assign: bool = False, omit: Collection[Key] = ()) -> None:
    """Copies the own enumerable properties, as a spread does, or with `assign` through setters. Takes Choices."""
    it = js.it
    store = properties.put if assign else properties.define

    def one(into: Value, name: Key, origin: Value) -> None:
        def write(stored: Value) -> None:
            if stored is not MISSING:
                store(js, into, name, properties.read(js, origin, name, origin))

        stored = properties.own(js, origin, name)
        if may_be_missing(stored):
            it.for_each(stored, write)
        else:
            write(stored)

    def all_of(into: Value, origin: Value) -> None:
        variables = base_of(origin)
        if isinstance(variables, Variables) and type(into) is Object:
            variables.lie_under(js, into, omit)
        elif isinstance(variables, Variables) and isinstance(into, Variables):
            into.table.update(it, variables.table)
        elif (more := others(js, origin)) is not None and it.truth(origin) is not False:
            put_any(js, into, js.data(more, plain=True), more)
        for name in properties.keys(js, origin, symbols=True):
            if name not in omit:
                one(into, name, origin)

    it.for_each(target, lambda into: it.for_each(source, lambda origin: all_of(into, origin)))


def has(js: JavaScript, target: Value, key: Value, *, inherited: bool) -> Value:
    """Takes Choices."""

    def within(obj: Value) -> Value:
        return with_key(js, key, lambda name: _has(js, obj, name, inherited), lambda text: vaguely(obj, text))

    def vaguely(obj: Value, text: Value) -> Value:
        is_empty = (
            type(obj) is Object
            and not inherited
            and not properties.keys(js, obj, hidden=True)
            and others(js, obj) is None
        )
        return FALSE if is_empty else either(text)

    return js.it.each(target, within)


def _has(js: JavaScript, holder: Value, key: Key, inherited: bool) -> Value:
    it = js.it
    if isinstance(holder, Variables) and isinstance(key, str):
        return lift(it, lambda found: Const(not is_undefined(found), it.influence_on(found)), holder.attribute(js, key))
    if isinstance(holder, Proxy) and inherited:
        return to_boolean(it, js.trap(holder, "has", (as_value(key),), lambda target: _has(js, target, key, True)))
    if isinstance(holder, (Unknown, External)):
        return either(js.data(holder))
    if is_nullish(holder):
        return FALSE

    def otherwise() -> Value:
        if isinstance(holder, Obj) and BASE in holder.slots and (inherited or isinstance(base_of(holder), Variables)):
            above = has(js, holder.slots[BASE], as_value(key), inherited=inherited)
            if it.truth(above) is not False:
                return above
        above = has(js, properties.prototype_of(js, holder), as_value(key), inherited=True) if inherited else FALSE
        more = None if above is TRUE or type(holder) is Seq else others(js, holder)
        return above if more is None else either(more)

    found = properties.own(js, holder, key)
    if not may_be_missing(found):
        return TRUE
    return it.each(found, lambda option: otherwise() if option is MISSING else TRUE)
