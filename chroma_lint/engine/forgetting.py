"""Making unknown all that an inspection shows a call may change."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple

from chroma_lint.engine import ir
from chroma_lint.engine.containers import OTHERS, Seq, Table
from chroma_lint.engine.disturbing import perhaps_disturb
from chroma_lint.engine.footprint import Footprint, Kind
from chroma_lint.engine.heap import Cell
from chroma_lint.engine.inspection import Inspection
from chroma_lint.engine.joins import join
from chroma_lint.engine.parameters import functions_in
from chroma_lint.engine.searching import nodes_among
from chroma_lint.engine.source import ANY_NAME, CONSTRUCTORS, WHOLE
from chroma_lint.engine.values import (
    MISSING,
    Bound,
    Const,
    Fields,
    Function,
    Items,
    Marker,
    Module,
    Native,
    Obj,
    Scope,
    Unknown,
    Value,
    options,
)

if TYPE_CHECKING:
    from chroma_lint.engine.interpreter import Interpreter

ALTERED = Marker("ALTERED")
"""The slot of a function, class, module or library object that a skipped call may have given further attributes."""


class Changes(NamedTuple):
    """What an inspection shows that some code may change in the heap."""

    footprint: Footprint
    changed: dict[Obj, bool]
    """Each with whether the code has all of it."""
    used_by_models: list[Obj]
    altered: list[Obj]
    assigned: list[tuple[Module, str]]
    added: list[tuple[Obj, str]]
    """To classes."""

    @classmethod
    def of(cls, inspection: Inspection, beyond: Footprint | None = None) -> Changes:
        """It leaves out the globals that code with the footprint `beyond` assigns."""
        footprint, copies_of = inspection.footprint, inspection.it.copies_of
        marks = sorted({mark for kind in (Kind.ASSIGNED, Kind.FILLED) for mark in footprint.names(kind, beyond=beyond)})
        cells = (mark.rpartition(":") for mark in marks)
        return cls(
            footprint,
            {obj: inspection.objects.get(obj) == WHOLE for obj in inspection.changed},
            list(inspection.used_by_models),
            list(inspection.altered),
            [(module, name) for path, _, name in cells for module in copies_of(path)],
            list(inspection.added_to_classes()),
        )

    def objects(self) -> list[Obj]:
        return [*self.changed, *self.used_by_models, *self.altered, *(cls for cls, _ in self.added)]

    def only_of(self, obj: Obj) -> Changes:
        changed = {obj: self.changed[obj]} if obj in self.changed else {}
        used, altered = ([obj] if obj in each else [] for each in (self.used_by_models, self.altered))
        return Changes(self.footprint, changed, used, altered, [], [each for each in self.added if each[0] is obj])


def forget_objects(it: Interpreter, changes: Changes, unknown: Unknown) -> None:
    footprint, cause = changes.footprint, unknown.cause
    for obj, is_whole in changes.changed.items():
        if isinstance(obj, Table):
            obj.open_up(it, unknown.derived())
            for key in [key for key in obj.slots if key in obj.keys]:
                it.heap.write(obj, key, join([obj.slots[key], MISSING], cause))
        elif isinstance(obj, Seq):
            obj.replace(it, Items((), join([*obj.items.all(), unknown.derived()], cause)))
        elif type(obj) is Fields:
            perhaps_disturb(it, [obj], unknown)
        elif obj.position is not None:
            for key, value in list(obj.moved_on(unknown)):
                it.heap.write(obj, key, value)
        else:
            writes_any = footprint.has(Kind.STORES, ANY_NAME) and is_whole
            forget_members(it, obj, unknown, list(_stored(it, obj, footprint, writes_any=writes_any)))
            _forget_replaced_code(it, obj, footprint, unknown)
            if writes_any and footprint.has(Kind.ALTERS, ANY_NAME):
                _forget_by_computed_keys(it, obj, unknown)
        if not obj.is_container and footprint.has_any(kind := Kind.STORES if type(obj) is Scope else Kind.ALTERS):
            forget_methods(it, obj, partial(footprint.has, kind), unknown)
    for cls, name in changes.added:
        it.heap.write(cls, name, join([cls.slots.get(name, MISSING), unknown.derived()], cause))
    for obj in changes.used_by_models:
        names = {name for cls in obj.inherits_from() for name in _assigned_by_methods(cls)}
        forget_members(it, obj, unknown, sorted(names))
    for obj in changes.altered:
        names = {key for key in obj.slots if type(key) is str and footprint.has(Kind.ALTERS, key)}
        for name in sorted(names):
            it.heap.write(obj, name, join([obj.slots[name], unknown.derived()], cause))
        if footprint.has(Kind.ALTERS, ANY_NAME) or obj.has_setters:
            forget_members(it, obj, unknown, [key for key in obj.slots if key not in names])
        it.heap.write(obj, ALTERED, unknown.derived())


def forget_again(it: Interpreter, changes: Changes, cell: Cell, unknown: Unknown) -> None:
    """For one slot that has been overwritten since."""
    obj, key = cell
    if isinstance(obj, Table) and key in obj.keys:
        held = dict.get(obj.slots, key, MISSING)
        if not (obj.is_of_the_process and any(each.is_module for each in options(held))):  # An import changes nothing.
            it.heap.write(obj, key, join([held, unknown.derived(), MISSING], unknown.cause))
        return
    forget_objects(it, changes.only_of(obj), unknown)
    if isinstance(obj, Module) and type(key) is str and (obj, key) in changes.assigned:
        forget_globals(it, changes.footprint, [(obj, key)], unknown)


def forget_globals(it: Interpreter, footprint: Footprint, cells: list[tuple[Module, str]], unknown: Unknown) -> None:
    for module, name in cells:
        old = module.slots.get(name, MISSING)
        is_assigned = footprint.has(Kind.ASSIGNED, f"{module.path}:{name}") or footprint.has(Kind.STORES, name)
        if is_assigned or not _is_filled(old):
            it.heap.write(module, name, join([old, unknown.derived()], unknown.cause))


def added_by_a_skipped_call(it: Interpreter, obj: Obj, name: str) -> Value:
    """For an attribute that the object doesn't have. The result is, or includes, MISSING."""
    marks = [each for each in options(obj.slots.get(ALTERED, MISSING)) if type(each) is Unknown]
    if not marks or name.startswith("__"):
        return MISSING
    # A call that was skipped on import is no longer known, and may have added any name.
    footprints = [skip.footprint for skip in it.skipped.values()] if marks[0].cause in it.skipped else None
    if footprints and not any(each.has(Kind.ALTERS, name) or each.has(Kind.ALTERS, ANY_NAME) for each in footprints):
        return MISSING
    return join([MISSING, marks[0].derived()], marks[0].cause)


def forget_members(it: Interpreter, obj: Obj, unknown: Unknown, keys: Iterable[object]) -> None:
    """Those that hold data, and whatever an instance holds itself."""
    is_instance = it.language.is_the_projects(obj) and obj.holds_state()
    holders = [each for each in (obj, *obj.inherits_from()) if not it.language.is_built_in(each)]
    for key in keys:
        held = next((holder.slots[key] for holder in holders if type(key) is str and key in holder.slots), None)
        if held is None or str(key).startswith("__"):
            continue
        if any(map(_is_data, options(held))) or (is_instance and key in obj.slots):
            it.heap.write(obj, str(key), join([obj.slots.get(key, MISSING), unknown.derived()], unknown.cause))
    if is_instance and OTHERS not in obj.slots:
        it.heap.write(obj, OTHERS, unknown.derived())


def _stored(it: Interpreter, obj: Obj, footprint: Footprint, *, writes_any: bool) -> Iterator[str]:
    holders = (*reversed(obj.inherits_from()), obj)
    members = {key: value for holder in holders for key, value in holder.slots.items() if type(key) is str}
    # A `__new__` may give this object, and the constructors then fill it again.
    if obj.holds_state() and any(map(_is_the_projects_code, functions_in(members.get("__new__", MISSING)))):
        constructors = (
            each for cls in holders for name in CONSTRUCTORS for each in functions_in(cls.slots.get(name, MISSING))
        )
        yield from sorted({name for each in constructors for name in _assigned_by(each)})
    for name, held in members.items():
        is_filled_in = footprint.has(Kind.FILLS, name) and not _is_filled(held)
        is_cached = name not in obj.slots and footprint.has(Kind.ATTRIBUTE, name) and it.language.caches(held)
        if writes_any or footprint.has(Kind.STORES, name) or is_filled_in or is_cached:
            yield name


def _forget_replaced_code(it: Interpreter, obj: Obj, footprint: Footprint, unknown: Unknown) -> None:
    """The functions and classes that a class supplies, where its own methods assign that very name."""
    holders = filter(it.language.is_the_projects, (obj, *obj.inherits_from()))
    classes = [each for each in holders if not each.holds_state()]
    members = {key: held for cls in reversed(classes) for key, held in cls.slots.items() if type(key) is str}
    stored = [name for name, held in members.items() if footprint.has(Kind.STORES, name) and _is_code(it, held)]
    assigned = {name for cls in classes for name in _assigned_by_methods(cls)} if stored else set()
    for name in (each for each in stored if each in assigned or (obj in classes and footprint.has(Kind.REBINDS, each))):
        it.heap.write(obj, name, join([obj.slots.get(name, MISSING), unknown.derived()], unknown.cause))


def _forget_by_computed_keys(it: Interpreter, obj: Obj, unknown: Unknown) -> None:
    """What lies under a symbol, and the functions of an object that is no more than a table."""
    is_table = obj.holds_state() and not obj.inherits_from() and CONSTRUCTORS.isdisjoint(obj.slots)
    for key, held in list(obj.slots.items()):
        is_symbol = isinstance(key, Value) and not isinstance(key, Marker)
        if is_symbol or (is_table and type(key) is str and type(held) is Function):
            it.heap.write(obj, key, join([held, unknown.derived()], unknown.cause))


def forget_methods(it: Interpreter, obj: Obj, is_assigned: Callable[[str], bool], unknown: Unknown) -> None:
    holders = [each for each in (obj, *obj.inherits_from()) if not it.language.is_built_in(each)]
    for name, held in [pair for holder in holders for pair in holder.slots.items()]:
        if isinstance(held, (Function, Bound)) and type(name) is str and is_assigned(name):
            it.heap.write(obj, name, join([obj.slots.get(name, MISSING), unknown.derived()], unknown.cause))


def _assigned_by_methods(cls: Obj) -> Iterator[str]:
    for name, member in dict.items(cls.slots):
        for method in () if name in CONSTRUCTORS else functions_in(member):
            yield from _assigned_by(method)


def _is_the_projects_code(function: Function) -> bool:
    return not function.closure.module.is_model


def _assigned_by(method: Function) -> frozenset[str]:
    method.note_text()
    return _assigned_to_own_object(method.node)


@lru_cache(maxsize=4096)
def _assigned_to_own_object(method: ir.Function) -> frozenset[str]:
    nodes = nodes_among(method.body.statements())
    own = ["this", *(each.name for each in method.parameters[:1])]
    assigned = [node.target for node in nodes if isinstance(node, (ir.Assign, ir.ForEach, ir.Delete))]
    for target in assigned:  # which grows
        assigned += target.targets if type(target) is ir.Unpack else ()
    targets = (each for each in assigned if type(each) is ir.Attribute)
    return frozenset(each.name for each in targets if type(each.target) is ir.Name and each.target.name in own)


def _is_filled(value: Value) -> bool:
    def is_true(option: Value) -> bool:
        if isinstance(option, (Const, Unknown)):
            return bool(option.value if isinstance(option, Const) else option.truth)
        holders = (option, *option.inherits_from()) if isinstance(option, Obj) and not option.is_container else ()
        return bool(holders) and not any(name in each.slots for each in holders for name in ("__len__", "__bool__"))

    return all(map(is_true, options(value)))


def _is_code(it: Interpreter, value: Value) -> bool:
    """Unlike a property, which an assignment doesn't replace."""
    is_class = isinstance(value, Obj) and it.language.is_the_projects(value) and not _is_data(value)
    return is_class or isinstance(value, Function)


def _is_data(value: Value) -> bool:
    if isinstance(value, Obj):
        return value.holds_state() or value.stands_for_a_value()
    return not isinstance(value, (Native, Bound))
