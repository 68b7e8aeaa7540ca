"""Sequences and tables."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING

from chroma_lint.engine import strings
from chroma_lint.engine.joins import bounded, concatenate, fresh, join, may_be_missing, present
from chroma_lint.engine.narrowing import doubt_of
from chroma_lint.engine.values import (
    FALSE,
    MISSING,
    Choice,
    Const,
    Items,
    Marker,
    Obj,
    Text,
    Unknown,
    Value,
    current,
)

if TYPE_CHECKING:
    from chroma_lint.engine.interpreter import Interpreter

MAX_KEY_PARTS = 64
ITEMS = Marker("ITEMS")
OTHERS = Marker("OTHERS")
"""The slot of a table that holds the values under keys that aren't known."""


class Seq(Obj):
    __slots__ = ("kind",)
    is_container = True

    def __init__(self, kind: str, items: Items) -> None:
        Obj.__init__(self)
        self.kind = kind
        self.slots[ITEMS] = items

    @property
    def items(self) -> Items:
        items = self.slots[ITEMS]
        assert isinstance(items, Items)
        return items

    def replace(self, it: Interpreter, items: Items) -> None:
        it.heap.write(self, ITEMS, bounded(items))

    def extend(self, it: Interpreter, more: Items) -> None:
        self.replace(it, concatenate(self.items, more))

    def at(self, index: int | None) -> Value:
        """The element at an index, or any element for None. MISSING where there is none."""
        items = self.items
        if index is not None and (0 <= index < len(items.known) or items.rest is None):
            return current(items.known[index]) if -len(items.known) <= index < len(items.known) else MISSING
        if index is not None and index >= 0 and items.rest is not None:
            return fresh(items.rest)
        return fresh(join(items.all()))

    def __repr__(self) -> str:
        return f"<{self.kind}>"


def _key_parts(key: Value) -> list[Value] | None:
    """A key with its nested tuples laid out flat, each before its elements. None if it can't be listed."""
    parts = [key]
    for part in parts:
        if type(part) is Seq and part.kind == "tuple":
            if part.items.rest is not None or len(parts) > MAX_KEY_PARTS:
                return None
            parts += [current(element).as_key() for element in part.items.known]
    return parts


def _spelling(part: Value) -> Hashable:
    if type(part) is Seq and part.kind == "tuple":
        return (ITEMS, len(part.items.known))
    return part.value if type(part) is Const else part.identity()


def key_of(value: Value) -> Hashable:
    value = value.as_key()
    if type(value) is not Seq:
        return value.value if type(value) is Const else value.identity()
    parts = _key_parts(value)
    return value if parts is None else tuple(map(_spelling, parts))


def is_vague(key: Value) -> bool:
    """Whether the key may equal one that is spelt differently."""
    key = key.as_key()
    if type(key) is Const:
        return False
    if type(key) is Seq and key.kind == "tuple":
        parts = _key_parts(key)
        return parts is None or any(is_vague(part) for part in parts if type(part) is not Seq)
    return isinstance(key, (Unknown, Text, Choice)) or any(map(is_vague, getattr(key, "components", ())))


def _may_collide(key: Value, key_is_vague: bool, other: Value) -> bool:
    """For two keys that are spelt differently."""
    if not key_is_vague and not is_vague(other):
        return False
    key, other = key.as_key(), other.as_key()
    if isinstance(key, Text) or isinstance(other, Text):
        return strings.equals(key, other) is not FALSE
    if type(key) is Seq and type(other) is Seq:
        for one, another in zip(_key_parts(key) or (), _key_parts(other) or (), strict=False):
            if type(one) is Const and type(another) is Const and one.value != another.value:
                return False
            if (type(one) is Seq or type(another) is Seq) and _spelling(one) != _spelling(another):
                return type(one) is not type(another)
    return True


class Table(Obj):
    """A mapping. Subclasses override `load` and `store` to watch it, or to supply entries on demand."""

    __slots__ = ("is_memo", "keys", "vague")
    is_container = True

    def __init__(self) -> None:
        Obj.__init__(self)
        self.keys: dict[Hashable, Value] = {}
        """Every key that was ever used, on any path."""
        self.vague = False
        self.is_memo = False
        """It holds the one result of a function without parameters. Once that is there, calls only read it."""

    def blank(self) -> Table:
        """An empty table that a copy of this one can be made in."""
        return Table()

    def load(self, it: Interpreter, key: Value) -> Value:
        found = current(self.slots.get(key.value if type(key) is Const else key_of(key), MISSING))
        if not may_be_missing(found) or not ((vague := is_vague(key)) or self.vague or OTHERS in self.slots):
            return found
        it.steps += len(self.slots) // 16
        slots = [
            slot
            for slot in self.slots
            if slot is OTHERS or (slot in self.keys and _may_collide(key, vague, self.keys[slot]))
        ]
        if not slots:
            return found
        keys = (key, *(self.keys[slot] for slot in slots if slot is not OTHERS))
        doubt = doubt_of(key, *(each.as_key() for each in keys if each.as_key() is not each))
        return fresh(join([found, *(self.slots[slot] for slot in slots)], doubt, it.place()))

    def store(self, it: Interpreter, key: Value, value: Value) -> None:
        slot, vague = (key.value, False) if type(key) is Const else (key_of(key), is_vague(key))
        self.keys[slot] = key
        self.vague = self.vague or vague
        for other, old in list(self.slots.items()) if self.vague else ():
            if other != slot and other in self.keys and _may_collide(key, vague, self.keys[other]):
                it.heap.write(self, other, join([old, value], doubt_of(key, self.keys[other])))
        it.heap.write(self, slot, value)

    def get(self, it: Interpreter, key: Value) -> Value:
        """The value under a key, which may be, or include, MISSING."""
        key = current(key)
        if type(key) is Choice:
            return join([self.load(it, option) for option in key.options], key.doubt, key.place)
        return self.load(it, key)

    def put(self, it: Interpreter, key: Value, value: Value) -> None:
        """Storing MISSING removes the key."""
        if key.is_open:
            it.for_each(key, lambda option: self.store(it, option, value))
        else:
            self.store(it, key, value)

    def open_up(self, it: Interpreter, value: Value, *, overwrites: bool = True) -> None:
        """Adds entries whose keys aren't known."""
        if overwrites:
            for slot, old in list(self.slots.items()):
                if slot in self.keys:
                    it.heap.write(self, slot, join([old, fresh(value)]))
        it.heap.write(self, OTHERS, join([present(self.slots.get(OTHERS, value)), value]))

    def clear(self, it: Interpreter) -> None:
        for slot in list(self.slots):
            it.heap.write(self, slot, MISSING)

    def entries(self) -> list[tuple[Value, Value]]:
        """Each key with its value, which may include MISSING."""
        held = ((slot, current(value)) for slot, value in self.slots.items() if slot in self.keys)
        return [(self.keys[slot], value) for slot, value in held if value is not MISSING]

    def objects_among_keys(self) -> Iterator[Value]:
        keys = self.keys
        return (key for slot in self.slots if type(key := keys.get(slot, MISSING)) is not Const and key is not MISSING)

    def others(self) -> Value | None:
        others = present(self.slots.get(OTHERS, MISSING))
        return None if others is MISSING else fresh(others)

    def update(self, it: Interpreter, source: Table) -> None:
        if (others := source.others()) is not None:
            self.open_up(it, others)
        for key, value in source.entries():
            if may_be_missing(value):
                value = join([present(value), self.get(it, key)], doubt_of(value))
            self.put(it, key, value)

    def copy(self) -> Table:
        copied = self.blank()
        copied.slots.update(self.slots.items())
        copied.keys, copied.vague = dict(self.keys), self.vague
        return copied

    def restore(self, it: Interpreter, saved: Table) -> None:
        """Puts back what `copy` saved, unwatched."""
        for slot in [*self.slots, *saved.slots]:
            if self.slots.get(slot) is not saved.slots.get(slot):
                it.heap.write(self, slot, saved.slots.get(slot, MISSING))

    def __repr__(self) -> str:
        return "<table>"


def contents(value: Value) -> list[Value]:
    """What a container holds directly, with the objects among its keys."""
    if isinstance(value, Seq):
        return list(value.items.all())
    return [*value.slots.values(), *value.objects_among_keys()] if isinstance(value, Table) else []
