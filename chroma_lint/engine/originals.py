"""An unknown may be an object that the project also knows by another name. To change the one is to change the other."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from chroma_lint.engine.containers import Seq, Table, contents
from chroma_lint.engine.disturbing import disturb_containers, is_mutable
from chroma_lint.engine.flow import fork
from chroma_lint.engine.joins import join_paths
from chroma_lint.engine.keepers import STANDARD, kept
from chroma_lint.engine.later_uses import may_assign, may_read, may_run
from chroma_lint.engine.lifetimes import Trove
from chroma_lint.engine.values import MISSING, Arguments, Cause, Items, Marker, Obj, Unknown, Value, options

if TYPE_CHECKING:
    from chroma_lint.engine.interpreter import Interpreter

_ELEMENTS = Marker("ELEMENTS")
"""Among the fields of an unknown container: the objects that the project has put into it."""


def objects_among(values: Iterable[Value]) -> list[Value]:
    return [each for value in values for each in options(value) if _may_hold_state(each)]


def may_be(unknown: Unknown, values: Iterable[Value]) -> Unknown:
    """Notes that a new unknown may be one of the values, or a part of one."""
    unknown.add_originals(objects_among(values))
    return unknown


def note_recorded(it: Interpreter, values: Iterable[Value], *, by_an_older_object: bool = False) -> None:
    """By a mock or a logger, from which code can get them back."""
    objects = objects_among(values)
    it.entry.recorded.add(objects)
    for obj in objects if by_an_older_object or not it.entry.is_test else ():
        it.heap.write(it.on_record, obj, obj)


def note_stored(it: Interpreter, container: Value, values: Iterable[Value]) -> None:
    """A test's own are kept out of the heap, where they would tie it to every other user of a shared client."""
    stored = objects_among(values)
    for fields in (each.attributes() for each in options(container) if stored and type(each) is Unknown):
        if it.entry.is_test:
            it.entry.stored.setdefault(fields, Trove()).add(stored)
        else:
            it.heap.write(fields, _ELEMENTS, Seq("tuple", Items((*_elements_of(fields), *stored))))


def stored_in(it: Interpreter, container: Value) -> Iterator[Value]:
    for fields in (each.fields for each in options(container) if type(each) is Unknown and each.fields is not None):
        yield from _elements_of(fields)
        if fields in it.entry.stored:
            yield it.entry.stored[fields]


def _elements_of(fields: Obj) -> list[Value]:
    return objects_among([fields.slots.get(_ELEMENTS, MISSING)])


def originals_of(it: Interpreter, values: Iterable[Value]) -> Iterator[Obj]:
    """With their parts, at any depth."""
    pending = [each for value in values if type(value) is Unknown for each in value.originals]
    seen = set[Value]()
    for value in pending:  # which grows
        for obj in options(value):
            if obj in seen or not isinstance(obj, Obj) or not _may_hold_state(obj):
                continue
            seen.add(obj)
            if type(obj) is Unknown:
                pending += obj.originals
            else:
                pending += contents(obj) if obj.is_container else obj.slots.values()
            yield obj
    it.steps += len(pending) // 16


def assign(it: Interpreter, target: Value, name: Hashable | None, value: Value) -> None:
    """An attribute or an item. The name is None if it is computed, or an index."""
    note_stored(it, target, [value])
    # What a library gives may be an object that it was handed.
    handed = kept(target.keeper) if type(target) is Unknown and target.keeper is not None and name is not None else ()
    records = (each for each in handed if isinstance(each, Obj) and each.holds_state() and name in each.slots)
    for obj in [*originals_of(it, [target]), *filter(it.language.is_the_projects, records)]:
        doubt = _doubt(it)
        if type(obj) is Unknown:
            may_assign(it, obj, name)
        elif type(obj) is Table or (name is None and is_mutable(obj)):
            disturb_containers(it, [obj], Unknown(doubt, doubtful=True))
        elif it.language.is_the_projects(obj):
            holders = (obj, *obj.inherits_from())
            for key in [key for key in obj.slots if type(key) is str] if name is None else [name]:
                if any(key in holder.slots for holder in holders):
                    paths = [(obj.slots.get(key, MISSING), None), (value, doubt)]
                    it.heap.write(obj, key, join_paths(paths, None, doubt.place))


def change(it: Interpreter, target: Value) -> None:
    """As a container changes in place."""
    if found := list(originals_of(it, [target])):
        disturb_containers(it, found, Unknown(_doubt(it), doubtful=True))
        may_run(found)


def call_method(it: Interpreter, callee: Unknown, name: str, arguments: Arguments) -> None:
    if is_mutator := it.language.changes_a_container(name):
        change(it, callee)
    if is_mutator or getattr(callee.keeper, "conduct", None) is STANDARD:
        note_stored(it, arguments.receiver or MISSING, arguments.values())
    for obj in list(originals_of(it, [callee])):
        classes = filter(it.language.is_the_projects, obj.inherits_from())
        if type(obj) is Unknown and obj.leftovers:
            may_read(it, obj, name)
        elif it.language.is_the_projects(obj) and any(name in each.slots for each in classes):
            fork(it, [partial(_call, it, obj, name, arguments), lambda: None], _doubt(it))


def _call(it: Interpreter, obj: Obj, name: str, arguments: Arguments) -> None:
    it.call(it.get_attribute(obj, name), replace(arguments, receiver=obj))


def _doubt(it: Interpreter) -> Cause:
    return Cause("it may be changed under another name", it.place())


def _may_hold_state(value: Value) -> bool:
    if type(value) is Unknown:
        return bool(value.originals or value.leftovers)
    return isinstance(value, (Seq, Table)) or (isinstance(value, Obj) and value.holds_state())
