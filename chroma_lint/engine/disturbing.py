"""What a library without a model may change: the containers that it is handed, and public attributes at any depth."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from typing import TYPE_CHECKING

from chroma_lint.engine.containers import OTHERS, Seq, Table, contents
from chroma_lint.engine.ir import is_spelt
from chroma_lint.engine.joins import fresh, is_blurred, join, join_paths
from chroma_lint.engine.members import holders_of
from chroma_lint.engine.values import (
    MISSING,
    Const,
    Fields,
    Function,
    Items,
    Module,
    Obj,
    Scope,
    Text,
    Unknown,
    Value,
    options,
)

if TYPE_CHECKING:
    from chroma_lint.engine.interpreter import Interpreter


def has_state(it: Interpreter, value: Value) -> bool:
    if isinstance(value, (Seq, Table)):
        return not isinstance(value, Seq) or value.kind != "tuple"
    return isinstance(value, Obj) and not isinstance(value, (Function, Scope)) and it.language.is_callback(value)


def is_mutable(value: Value) -> bool:
    """Of the language's own containers."""
    return type(value) is Table or (type(value) is Seq and value.kind in ("list", "set", "array"))


def disturb_containers(it: Interpreter, given: Iterable[Value], unknown: Unknown) -> None:
    for value in given:
        if type(value) is Table:
            value.open_up(it, unknown.derived())
        elif type(value) is Seq and value.kind in ("list", "set"):
            known = tuple(join([element, unknown.derived()], unknown.doubt) for element in value.items.known)
            value.replace(it, Items(known, join([*map(fresh, value.items.all()), unknown.derived()], unknown.doubt)))


def disturb_data(it: Interpreter, handed: Iterable[Value], unknown: Unknown) -> None:
    """For a call that is made for its effect, so that the objects' plain data is no longer to be relied on."""
    for value in (option for argument in handed for option in options(argument)):
        if isinstance(value, Obj) and not value.is_container and has_state(it, value):
            if value.is_a_record() and OTHERS not in value.slots:
                it.heap.write(value, OTHERS, unknown.derived())
            for name, held in list(value.slots.items()):
                if _is_public(name) and isinstance(held, (Const, Text)):
                    it.heap.write(value, name, join([held, unknown.derived()], unknown.doubt))


def perhaps_disturb(it: Interpreter, values: Iterable[Value], unknown: Unknown) -> None:
    """Puts the unknown beside each piece of data within the values."""

    def blurred(old: Value) -> Value:
        if is_blurred(old) or not all(_is_data(each) for each in options(old)):
            return old
        return join_paths([(old, None), (unknown.derived(), unknown.cause)], None, unknown.cause.place)

    for obj in _changeable_within(it, values):
        if type(obj) is Seq:
            if (known := tuple(map(blurred, obj.items.known))) != obj.items.known:
                obj.replace(it, Items(known, obj.items.rest))
            continue
        for key, old in _members(it, obj):
            if (new := blurred(old)) is not old:
                it.heap.write(obj, key, new)


def _changeable_within(it: Interpreter, values: Iterable[Value]) -> Iterator[Obj]:
    """A class or a module counts only if it is handed over itself."""
    pending, seen = list(values), set[Value]()
    handed = set(pending)
    for value in pending:  # which grows
        for obj in options(value):
            if obj in seen or not isinstance(obj, Obj):
                continue
            seen.add(obj)
            if type(obj) in (Seq, Table):
                pending += contents(obj)
                yield from [obj] if is_mutable(obj) else ()
            elif type(obj) is Unknown:
                pending += [obj.fields] if obj.fields is not None and dict.__len__(obj.fields.slots) else ()
            elif type(obj) is Fields or obj.is_a_record() or (obj in handed and _is_a_namespace(it, obj)):
                pending += (held for _, held in _members(it, obj))
                yield obj
    it.steps += len(pending) // 16


def _is_a_namespace(it: Interpreter, obj: Obj) -> bool:
    if type(obj) is Module:
        return not obj.is_model
    return it.language.is_the_projects(obj) and not obj.holds_state() and not obj.stands_for_a_value()


def _members(it: Interpreter, obj: Obj) -> list[tuple[Hashable, Value]]:
    if type(obj) is Table:
        return [(slot, held) for slot, held in obj.slots.items() if slot in obj.keys]
    holders = filter(it.language.is_the_projects, reversed(holders_of(it, obj)))
    found = {name: held for holder in (*holders, obj) for name, held in holder.slots.items() if _is_public(name)}
    return list(found.items())


def _is_public(name: object) -> bool:
    return is_spelt(name) and not name.startswith(("_", "#"))


def _is_data(value: Value) -> bool:
    return value is MISSING or isinstance(value, (Const, Text, Unknown)) or value.is_a_path
