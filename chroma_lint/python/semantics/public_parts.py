"""What a library can find inside the objects that it is handed, by their public names and at any depth."""

from __future__ import annotations

from collections.abc import Iterable

from chroma_lint.engine.containers import contents
from chroma_lint.engine.holdings import sieve
from chroma_lint.engine.ir import is_spelt
from chroma_lint.engine.keepers import Keeper, callbacks_in, kept
from chroma_lint.engine.values import Function, Module, Obj, Unknown, Value, options
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import ENTRY, Class, Descriptor, External, Instance, Modelled, unwrap

_OF_AN_ENUM = "_value_"


def leading_parts(py: Python, values: Iterable[Value]) -> list[Value]:
    """The functions, classes and objects among those that lead to a wanted site."""
    leads_on = sieve(py.it.wanted & py.it.reach.sites)
    pending = list(filter(leads_on, dict.fromkeys(values)))
    seen, given = set(pending), len(pending)
    for value in pending:  # which grows
        for part in (option for held in _public_parts(value) for option in options(held)):
            if part not in seen and not part.is_module and leads_on(part):
                seen.add(part)
                pending.append(part)
    return [each for each in pending[given:] if py.is_callback(each)]


def held_by_fields(py: Python, cls: Class) -> list[Value]:
    """What the library's objects among a class's attributes hold, such as a field's default."""
    return [each for each in callbacks_in(py.it, _data_of(cls)) if isinstance(each, Keeper)]


def _public_parts(value: Value) -> list[Value]:
    if value.is_container:
        return contents(value)
    if isinstance(value, Instance):
        # The model of an application lists all that may be called of it.
        own = [] if ENTRY in value.slots else [*_named(value), *contents(unwrap(value))]
        return [*own, *_data_of(value.cls)]
    if isinstance(value, Class):
        return _data_of(value)
    if isinstance(value, Module):
        return [each for each in _named(value) if not isinstance(each, (Function, Class))]
    if isinstance(value, External):
        return list(value.slots.values())
    if isinstance(value, Modelled) and value.makes_members_up:
        return [*value.slots.values(), *value.made_up()]
    if isinstance(value, Unknown):
        return [] if value.keeper is None else kept(value.keeper)
    return _named(value) if isinstance(value, Function) else []


def _data_of(cls: Class) -> list[Value]:
    members = (each for base in cls.mro if base.born >= 0 for each in _named(base))
    return [each for each in members if not isinstance(each, (Function, Descriptor))]


def _named(holder: Obj) -> list[Value]:
    return [held for name, held in holder.slots.items() if is_spelt(name) and (name[:1] != "_" or name == _OF_AN_ENUM)]
