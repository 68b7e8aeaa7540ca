"""What a library may call of the objects that it is handed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from chroma_lint.engine.containers import contents
from chroma_lint.engine.footprint import Trait
from chroma_lint.engine.generators import Generator
from chroma_lint.engine.holdings import leads_to, reach_of
from chroma_lint.engine.ir import is_spelt
from chroma_lint.engine.keepers import WITH_BASE, kept_with_base
from chroma_lint.engine.parameters import facts_of_methods, is_implicit
from chroma_lint.engine.source import OWN_OBJECT
from chroma_lint.engine.values import MISSING, Arguments, Bound, Function, Module, Obj, Value, options, string
from chroma_lint.python.semantics import attributes
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import KEEPER, Class, Descriptor, Instance, Modelled, unwrap

_CALLED_IMPLICITLY = ("__call__", "__enter__", "__aenter__", "__iter__")
_CALLED_BY_MODELS = ("model_post_init", "_missing_")
"""Although their classes have no such method."""
_OF_HOOKS = ("on_", "handle", "visit", "notify", "emit", "write")


class Drain(Modelled):
    """A generator as something to call."""

    __slots__ = ("generator",)

    def __init__(self, generator: Generator) -> None:
        Obj.__init__(self)
        self.generator = generator

    def call(self, py: Python, arguments: Arguments) -> Value:
        return self.generator


def entry_points(py: Python, instance: Instance) -> list[Value]:
    """Its methods and the functions that it holds. Also the methods of the objects in its public attributes."""
    held = [each for slot in (*instance.slots.values(), *contents(unwrap(instance))) for each in options(slot)]
    public = (
        each for key, slot in instance.slots.items() if is_spelt(key) and key[:1] != "_" for each in options(slot)
    )
    parts = [each for each in public if isinstance(each, Instance) and each.cls.born >= 0 and instance.cls.born >= 0]
    of_parts = (each for part in parts if leads_to(part, py.it.wanted) for each in methods(py, part.cls, part))
    return [
        *methods(py, instance.cls, instance),
        *(entry for each in kept_with_base(instance) for entry in _entry_points_of_kept(py, each)),
        *(each for each in held if isinstance(each, (Function, Bound))),
        *(
            each
            for each in (*_unspelt_calls(instance), *of_parts)
            if _own_reach(each) & py.it.wanted & py.it.reach.sites
        ),
    ]


def _entry_points_of_kept(py: Python, kept: Value) -> Sequence[Value]:
    """Two objects may each have been handed to the other."""
    if isinstance(kept, Instance) and WITH_BASE in kept.slots:
        return methods(py, kept.cls, kept)
    return py.entry_points(kept)


def _unspelt_calls(instance: Instance) -> Iterator[Value]:
    """Its public properties and its special methods."""
    for name, member in {key: held for cls in reversed(instance.cls.mro) for key, held in cls.slots.items()}.items():
        if isinstance(member, Descriptor) and member.kind == "property" and str(name)[:1] != "_":
            yield Bound(member.slots["fget"], instance)
        elif isinstance(member, Function) and is_implicit(str(name)):
            yield Bound(member, instance)


def _own_reach(method: Value) -> int:
    return reach_of(method.function if isinstance(method, Bound) else method)


def methods(py: Python, cls: Class, instance: Instance | None) -> list[Value]:
    """The methods that a library may call. Private ones count only where they override the library's."""
    declared = {name: value for base in reversed(cls.mro) if not base.is_builtin for name, value in base.slots.items()}
    declared.pop(KEEPER, None)
    receiver = instance or py.it.unknown(f"a library makes the {cls.name}", doubtful=True, lost=True)
    return [
        attributes.bind(py, value, receiver, cls)
        for name, value in declared.items()
        if isinstance(name, str)
        and (not name.startswith("_") or name in _CALLED_IMPLICITLY or (cls.foreign and not name.startswith("__")))
        and (isinstance(value, Function) or (isinstance(value, Descriptor) and value.kind != "property"))
        and (instance is not None or cls.foreign or cls.find(KEEPER) is not MISSING)
        and (name in _CALLED_IMPLICITLY or not _is_of_a_model(value))
    ]


def has_library_base(cls: Class) -> bool:
    return any(base.born < 0 and base.name != "object" for base in cls.mro) or _has_unmodelled_base(cls)


def _has_unmodelled_base(cls: Class) -> bool:
    return any(getattr(base, "name", "").partition(".")[0] not in ("abc", "typing") for base in cls.foreign)


def members(module: Module) -> list[Value]:
    """The functions and classes that a module defines for others, or that a package gathers from its own modules."""
    found = [
        member for name, held in module.slots.items() if is_spelt(name) and name[:1] != "_" for member in options(held)
    ]
    return [member for member in found if f"{_home_of(member)}.".startswith(f"{module.name}.")]


def _home_of(member: Value) -> str | None:
    if isinstance(member, Instance):
        member = member.slots.get("__wrapped__", member.cls)
    if isinstance(member, Function):
        return string(member.slots.get("__module__", MISSING)) or member.closure.module.name
    return string(member.slots.get("__module__", MISSING)) if isinstance(member, Class) else None


def is_meant_for_libraries(py: Python, entry_point: Value) -> bool:
    """It is how the object is called, a library's decorator marks it, or it changes what other code reads."""
    function = entry_point.function if isinstance(entry_point, Bound) else entry_point
    if not isinstance(function, Function):
        return False
    if function.node.name == "__call__" or KEEPER in function.slots:
        return True
    module, receiver = function.closure.module, getattr(entry_point, "receiver", None)
    if module.is_model:
        return False
    may_be_a_hook = type(receiver) is Instance and (receiver.cls.foreign or function.node.name.startswith(_OF_HOOKS))
    if may_be_a_hook and _changes_state(py, function):
        return True
    return bool(py.it.reach.footprint(module.path, function.node.line).traits & (Trait.LASTS | Trait.REBINDS))


def hooks_of(py: Python, obj: Instance | Class) -> Iterator[Value]:
    cls = obj.cls if isinstance(obj, Instance) else obj
    models = [base for base in cls.mro if base.born < 0 and not base.is_builtin]
    is_unmodelled = _has_unmodelled_base(cls)
    own = (base for base in cls.mro if base.born >= 0) if models or is_unmodelled else ()
    for name, member in (pair for base in own for pair in dict.items(base.slots)):
        if type(member) in (Function, Descriptor) and str(name)[:2] != "__":
            overrides = name in _CALLED_BY_MODELS or any(name in dict.keys(base.slots) for base in models)
            if overrides or (is_unmodelled and _changes_state(py, member)):
                yield Bound(member, obj) if type(member) is Function else member


def _changes_state(py: Python, method: Value) -> bool:
    around = facts_of_methods(py.it, method)
    return any(
        OWN_OBJECT in each.stores or each.changes_a_global or not each.exposes.isdisjoint(each.own_attributes or ())
        for each in around
    )


def _is_of_a_model(member: Value) -> bool:
    function = member.slots.get("__func__") if isinstance(member, Descriptor) else member
    return isinstance(function, Function) and function.closure.module.is_model
