"""`hash()`, and the `__hash__` methods that dicts and sets call."""

from __future__ import annotations

from collections.abc import Iterable

from chroma_lint.engine.containers import Seq, Table, is_vague, key_of
from chroma_lint.engine.joins import join
from chroma_lint.engine.values import MISSING, TRUE, Cause, Const, Function, Marker, Unknown, Value, is_none, options
from chroma_lint.python.semantics import hooks
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import KEY, Instance

_HASH_OF = Marker("HASH_OF")
"""Among the fields of a hash: what was hashed."""
_LAST_HASH, _HAS_CHANGED = Marker("LAST_HASH"), Marker("HAS_CHANGED")


def as_key(py: Python, key: Value) -> Value:
    """Runs the `__hash__` of a key. An object whose method says `hash(x)` counts as `x` among keys from then on."""
    pending = list(options(key))
    for value in pending:
        if type(value) is Seq and value.kind == "tuple":
            pending += [option for element in value.items.all() for option in options(element) if option not in pending]
        elif type(value) is Instance and (method := py.special(value, "__hash__")) and not is_none(method):
            result = py.it.apply(method)
            hooks.note_key(py, value)
            hashed = result.attributes().made.get(_HASH_OF) if isinstance(result, Unknown) else None
            if py.special(value, "__eq__") is not None and (hashed is not None or _needs_new_key(value, result)):
                before = key_of(value) if _LAST_HASH in value.slots else None
                py.it.heap.write(value, KEY, _vague_key(py, value) if hashed is None else hashed.as_key())
                if before is not None and before != key_of(value):
                    py.it.heap.write(value, _HAS_CHANGED, TRUE)
                py.it.heap.write(value, _LAST_HASH, result)
    return key


def look_up(py: Python, table: Table, key: Value) -> Value:
    """`key` has been through `as_key`. An entry is lost once the key that it was stored under has changed."""
    found = table.get(py.it, key)
    if found is MISSING or type(key) is Const:
        return found
    stored = table.keys.get(slot := key_of(key))
    if (
        type(stored) is Instance
        and stored is not key
        and _LAST_HASH in stored.slots
        and key_of(as_key(py, stored)) != slot
    ):
        return join([found, MISSING], Cause("a key has changed while the dict held it", py.it.place()), py.it.place())
    return found


def has_changed_member(py: Python, members: Iterable[Value]) -> bool:
    """Whether a set may no longer find one, because its hash is another."""
    hashed = [each for each in members if type(each) is Instance and _LAST_HASH in each.slots]
    return any(as_key(py, each) and _HAS_CHANGED in each.slots for each in hashed)


def _needs_new_key(instance: Instance, result: Value) -> bool:
    """Unlike the objects of models, those that a model has given a key, and those whose hash is the same again."""
    method, last = instance.cls.own("__eq__"), instance.slots.get(_LAST_HASH)
    is_new = KEY not in instance.slots if last is None else last.identity() != result.identity()
    return is_new and isinstance(method, Function) and not method.closure.module.is_model


def _vague_key(py: Python, instance: Instance) -> Value:
    """It may equal any other key."""
    return py.it.unknown(f"which keys a {instance.cls.name} equals isn't known", doubtful=True)


def hash_of(py: Python, value: Value) -> Value:
    """`value` is no Choice. Equal values get the very same unknown."""
    if value.is_container and not (isinstance(value, Seq) and value.kind in ("tuple", "frozenset", "iterator")):
        return py.fail("TypeError", "it can't be hashed")
    key = as_key(py, value).as_key()

    def make() -> Value:
        result = py.data(value).derived()
        result.attributes().made[_HASH_OF] = key
        return result

    return make() if is_vague(key) else py.builtins.module.remember((_HASH_OF, key_of(key)), make)
