"""Dataclasses and the members of enums. Projects define thousands, so the work is done here, and late if it can be."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from chroma_lint.engine.containers import Seq, Table
from chroma_lint.engine.joins import fresh, join, may_be_missing, or_default, or_else, present
from chroma_lint.engine.narrowing import doubt_of, either, lift
from chroma_lint.engine.values import (
    FALSE,
    MISSING,
    NONE,
    TRUE,
    Arguments,
    Const,
    Function,
    Items,
    Marker,
    Native,
    Unknown,
    Value,
    boolean,
    options,
    string,
)
from chroma_lint.python.semantics import assigning, classes
from chroma_lint.python.semantics.binding import keyword_table
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import KEY, Class, Descriptor, Instance, Model, Subscripted

MAX_NESTING = 6
_OPTIONS = Marker("OPTIONS")
_SWITCHES = {"init": TRUE, "eq": TRUE, "frozen": FALSE, "kw_only": FALSE, "unsafe_hash": FALSE}


@dataclass(frozen=True)
class _Field:
    """`declared` holds the attributes of its `Field`."""

    name: str
    declared: dict[str, Value]
    is_positional: bool
    is_stored: bool


class _Options(Value):
    __slots__ = ("fields", "switches")

    def __init__(self, switches: set[str]) -> None:
        self.switches = switches
        self.fields: list[_Field] | None = None


def _dataclass(py: Python, arguments: Arguments) -> Value:
    switches = {name for name, default in _SWITCHES.items() if py.it.truth(arguments.keywords.get(name, default))}

    def declare(cls: Value) -> Value:
        if not isinstance(cls, Class):
            return cls
        added: dict[str | Marker, Value] = {_OPTIONS: _Options(switches)}
        for name in ("__match_args__", "__dataclass_fields__", "__eq__"):
            if name not in cls.slots and (name != "__eq__" or "eq" in switches):
                added[name] = py.library.value(f"dataclasses.{name}")
        if "unsafe_hash" in switches:
            added["__hash__"] = py.library.value("dataclasses._hash")
        if "init" in switches and "__init__" not in cls.slots:
            added["__init__"] = py.it.apply(py.library.value("dataclasses._initialiser"), cls)
        for slot, value in added.items():
            py.it.heap.write(cls, slot, value)
        return cls

    decorator = Native("dataclass", lambda given: py.it.each(given.get(0), declare))
    return decorator.run(arguments) if arguments.positional else decorator


def _options_of(value: Value) -> _Options | None:
    cls = value.cls if isinstance(value, Instance) else value
    given = cls.find(_OPTIONS) if isinstance(cls, Class) else None
    return given if isinstance(given, _Options) else None


def _is_dataclass(value: Value) -> Value:
    return either(value) if isinstance(value, Unknown) else boolean(_options_of(value) is not None)


def _fields(py: Python, value: Value) -> list[_Field]:
    cls, given = value.cls if isinstance(value, Instance) else value, _options_of(value)
    if given is None or not isinstance(cls, Class):
        return []
    if given.fields is None:
        found: dict[str, _Field] = {}
        for base in reversed(cls.mro):
            own, annotations = base.slots.get(_OPTIONS), base.slots.get("__annotations__")
            if isinstance(own, _Options) and isinstance(annotations, Table):
                _add_fields(py, base, annotations, "kw_only" in own.switches, found)
        given.fields = list(found.values())
    return given.fields


def _add_fields(py: Python, cls: Class, annotations: Table, kw_only: bool, found: dict[str, _Field]) -> None:
    for key, annotation in annotations.entries():
        name = string(key) or ""
        kw_only = kw_only or _is(py, annotation, "dataclasses.KW_ONLY")
        if _is(py, annotation, "typing.ClassVar") or _is(py, annotation, "dataclasses.KW_ONLY"):
            continue
        given = cls.slots.get(name, MISSING)
        if isinstance(given, Instance) and py.library.value("dataclasses.Field") in given.cls.mro:
            declared = {str(slot): held for slot, held in given.slots.items()}
        else:
            declared = {**found[name].declared} if given is MISSING and name in found else {"default": given}
        declared |= {"name": key, "type": annotation}
        is_keyword = py.it.truth(declared.get("kw_only", boolean(kw_only)))
        is_positional = bool(py.it.truth(declared.get("init", TRUE))) and not is_keyword
        found[name] = _Field(name, declared, is_positional, not _is(py, annotation, "dataclasses.InitVar"))


def _is(py: Python, annotation: Value, dotted: str) -> bool:
    origin = annotation.origin if isinstance(annotation, Subscripted) else annotation
    return origin is py.library.value(dotted) or dotted.rpartition(".")[2] in (string(annotation) or "")


def _initialise(py: Python, arguments: Arguments) -> Value:
    """`initialise(cls, instance, *args, **keywords)`: the `__init__` that `dataclass` gives `cls`."""
    cls, instance, *positional = arguments.positional
    fields, settings, it = _fields(py, cls), _options_of(cls), py.it
    names = [field.name for field in fields if field.is_positional]
    given = arguments.keywords | dict(zip(names, positional, strict=False))
    passed_on: list[Value] = []
    it.steps += len(fields) // 4
    for field in fields:
        value = given.get(field.name, MISSING)
        if may_be_missing(value):
            spreads = (arguments.more_keywords, arguments.more_positional if field.is_positional else None)
            left_out = partial(_left_out, py, field, [spread for spread in spreads if spread is not None])
            value = or_else(value, left_out)
        if not field.is_stored:
            passed_on.append(or_default(value, NONE))
        elif value is not MISSING:
            it.for_each(instance, partial(_store, py, field.name, present(value)))
    if isinstance(cls, Class) and cls.find("__post_init__") is not MISSING:
        it.apply(it.get_attribute(instance, "__post_init__"), *passed_on)
    if isinstance(instance, Instance) and settings is not None and settings.switches >= {"frozen", "eq"}:
        it.heap.write(instance, KEY, py.tuple(cls, *(instance.slots.get(field.name, NONE) for field in fields)))
    return NONE


def _store(py: Python, name: str, value: Value, instance: Value) -> None:
    assigning.plain_put(py, instance, name, value)


def _left_out(py: Python, field: _Field, spreads: list[Value]) -> Value:
    factory = field.declared.get("default_factory")
    default = field.declared.get("default", MISSING) if factory is None else py.it.apply(factory)
    return join([*map(fresh, spreads), default], doubt_of(*spreads))


def _field_objects(py: Python, arguments: Arguments) -> Value:
    """The `Field` of each stored field, by name."""
    kind, made = py.library.value("dataclasses.Field"), {}
    assert isinstance(kind, Class)
    for field in _fields(py, arguments.get(0)):
        if field.is_stored:
            made[field.name] = described = Instance(kind)
            described.slots.update({name: held for name, held in field.declared.items() if held is not MISSING}.items())
    return keyword_table(dict(made))


def _as_plain(py: Python, depth: int, value: Value) -> Value:
    def convert(held: Value) -> Value:
        is_nested = any(isinstance(option, (Instance, Seq, Table)) for option in options(held))
        return py.it.each(held, partial(_as_plain, py, depth + 1)) if is_nested and depth < MAX_NESTING else held

    py.it.steps += 1
    if isinstance(value, Instance) and _options_of(value) is not None:
        names = [field.name for field in _fields(py, value) if field.is_stored]
        return keyword_table({name: convert(py.it.get_attribute(value, name)) for name in names})
    if py.it.steps > py.it.fuel_limit:
        return value
    if isinstance(value, Seq):
        return Seq(
            value.kind, Items(tuple(map(convert, value.items.known)), value.items.rest and convert(value.items.rest))
        )
    if isinstance(value, Table):
        copied = value.copy()
        for slot, held in list(copied.slots.items()):
            py.it.heap.write(copied, slot, convert(held))
        return copied
    return value


def _add_members(py: Python, arguments: Arguments) -> Value:
    """`add_members(cls, namespace)`: turns the values in an enum's body into its members."""
    cls, namespace, it = arguments.get(0), arguments.get(1), py.it
    if not isinstance(cls, Class) or not isinstance(namespace, Table):
        return NONE
    members, by_value = Table(), Table()
    it.heap.write(cls, "__members__", members)
    it.heap.write(cls, "_member_map_", members)
    it.heap.write(cls, "_value2member_map_", by_value)
    is_plain = cls.own("__new__") is MISSING and cls.own("__init__") is MISSING
    for key, value in namespace.entries():
        name = string(key) or "_"
        if name[0] == "_" or isinstance(value, (Function, Descriptor)) or py.special(value, "__get__"):
            continue
        if isinstance(value, Instance) and value.cls is py.library.value("enum.auto"):
            generate = it.get_attribute(cls, "_generate_next_value_")
            value = it.apply(generate, key, Const(1), Const(len(members.slots)), py.list())
        member = by_value.slots.get(value.value) if isinstance(value, Const) else None
        if member is None:
            member = (
                _member(py, cls, key, value)
                if is_plain
                else it.apply(it.get_attribute(cls, "_model_member"), key, value)
            )
            by_value.put(it, value if is_plain else it.get_attribute(member, "_value_"), member)
        members.put(it, key, member)
        # From Python 3.13, a class that is defined in the body stays a class.
        may_be_nested = isinstance(value, Class) and value.name == name
        it.heap.write(cls, name, join((member, value)) if may_be_nested else member)
    return NONE


def _member(py: Python, cls: Class, name: Value, value: Value) -> Value:
    member = classes.allocate(py, Arguments([cls, value]))
    assert isinstance(member, Instance)
    for slot, held in (("_name_", name), ("_value_", value)):
        py.it.heap.write(member, slot, held)
    return member


FUNCTIONS: dict[str, Model] = {
    "dataclasses.dataclass": _dataclass,
    "dataclasses.is_dataclass": lambda py, arguments: lift(py.it, _is_dataclass, arguments.get(0)),
    "_model.as_plain": lambda py, arguments: py.it.each(arguments.get(0), partial(_as_plain, py, 0)),
    "_model.initialise": _initialise,
    "_model.fields": _field_objects,
    "_model.positional": lambda py, a: py.tuple(*(Const(f.name) for f in _fields(py, a.get(0)) if f.is_positional)),
    "_model.add_members": _add_members,
}
