"""Equality, identity, membership and type tests."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from chroma_lint.engine import strings
from chroma_lint.engine.containers import Seq, Table
from chroma_lint.engine.joins import join
from chroma_lint.engine.narrowing import decide, doubt_of, either, lift, to_boolean
from chroma_lint.engine.values import (
    FALSE,
    MISSING,
    TRUE,
    Const,
    Items,
    Text,
    Unknown,
    Value,
    boolean,
    options,
    string,
)
from chroma_lint.languages.process import Environment
from chroma_lint.languages.python import attributes, classes
from chroma_lint.languages.python.objects import External, Instance, Modelled, unwrap

if TYPE_CHECKING:
    from chroma_lint.languages.python.semantics import Python


def across(py: Python, operation: Callable[[Value, Value], Value], left: Value, right: Value) -> Value:
    """Applies the operation to every pair of options, forking only if it may run the project's code."""
    if any(isinstance(option, Instance) for option in (*options(left), *options(right))):
        return py.it.each(left, lambda one: py.it.each(right, lambda other: operation(one, other)))
    return lift(py.it, operation, left, right)


def equal(py: Python, left: Value, right: Value) -> Value:
    return across(py, lambda one, other: _equal(py, one, other), left, right)


def _equal(py: Python, left: Value, right: Value) -> Value:
    if type(left) is Const and type(right) is Const:
        same = left.value == right.value
        py.process.note_comparison(left, [right], equal=same)
        py.process.note_comparison(right, [left], equal=same)
        return Const(same, py.it.influence_on(left) or py.it.influence_on(right))
    for receiver, other in ((left, right), (right, left)):
        if (method := py.special(receiver, "__eq__")) is not None:
            return py.it.apply(method, other)
        if (
            isinstance(receiver, Modelled)
            and (result := receiver.operate(py, "==", other, reflected=False)) is not MISSING
        ):
            return result
    if left.identity() == right.identity():
        return TRUE
    if unwrap(left) is not left or unwrap(right) is not right:
        return equal(py, unwrap(left), unwrap(right))
    if isinstance(left, Text | Unknown) or isinstance(right, Text | Unknown):
        return strings.equals(left, right)
    if isinstance(left, External) != isinstance(right, External):
        library = left if isinstance(left, External) else right
        assert isinstance(library, External)
        return FALSE if library.is_imported else either(py.library.as_data(library))
    if isinstance(left, Seq) and isinstance(right, Seq):
        if left.items.rest is not None or right.items.rest is not None or "set" in (left.kind, right.kind):
            return either()
        if len(left.items.known) != len(right.items.known):
            return FALSE
        pairs = zip(left.items.known, right.items.known, strict=True)
        answers = [py.it.truth(_equal(py, a, b)) if _is_scalar(a) and _is_scalar(b) else None for a, b in pairs]
        return decide(False if False in answers else None if None in answers else True)
    if isinstance(left, Table) and isinstance(right, Table):
        return TRUE if not left.slots and not right.slots else either()
    is_record = isinstance(left, Instance) and isinstance(right, Instance) and left.cls.foreign
    return either() if is_record else FALSE


def _is_scalar(value: Value) -> bool:
    return isinstance(value, Const | Text)


def identical(py: Python, left: Value, right: Value) -> Value:
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        return strings.equals(left, right)
    if left.identity() == right.identity():
        same = True
    elif isinstance(left, External) and isinstance(right, Const) and not left.is_imported:
        is_definition = left.name.rpartition(".")[2][:1].isupper() or left.name in py.library.functions
        if not is_definition and left.name.count(".") > 2:
            return either(py.library.as_data(left))
        same = False
    else:
        same = False
    return Const(same, py.it.influence_on(left) or py.it.influence_on(right))


def contains(py: Python, element: Value, container: Value) -> Value:
    return py.it.each(container, lambda option: _contains(py, element, option))


def _contains(py: Python, element: Value, container: Value) -> Value:
    it = py.it
    if (method := py.special(container, "__contains__")) is not None:
        return to_boolean(it, it.apply(method, element))
    container = unwrap(container)
    if isinstance(container, Table):
        return it.each(element, lambda key: _has_key(py, container, key))
    if strings.is_text(container) or isinstance(container, Unknown):
        return lift(it, lambda part: _has_fragment(container, unwrap(part)), element)
    items = it.iterate(container)
    return it.each(element, lambda option: _is_among(py, option, items))


def _has_fragment(container: Value, part: Value) -> Value:
    fragment = string(part)
    return either(container, part) if fragment is None else strings.contains(container, fragment)


def _has_key(py: Python, table: Table, key: Value) -> Value:
    found = table.get(py.it, key)
    if isinstance(table, Environment) and (name := string(key)) is not None and found is MISSING:
        return Const(False, py.it.origin()._replace(influence=py.process.influence_of(name, table)))
    if isinstance(key, Unknown) and not table.vague and table.others() is None:
        return _is_among(py, key, Items(tuple(each for each, _ in table.entries())), certain=False)
    return lift(py.it, lambda option: boolean(option is not MISSING), found)


def _is_among(py: Python, element: Value, items: Items, *, certain: bool = True) -> Value:
    truths = [
        element.value == item.value
        if type(element) is Const and type(item) is Const
        else py.it.truth(equal(py, element, item))
        for item in items.known
    ]
    py.process.note_comparison(element, list(items.known), equal=True in truths)
    if certain and (True in truths or (None not in truths and items.rest is None)):
        return Const(True in truths, py.it.influence_on(element))
    if not items.all():
        return FALSE
    if isinstance(element, Unknown) and items.rest is None and all(isinstance(item, Const) for item in items.known):
        return either(element, if_true=((element, join(items.known, doubt_of(element))),))
    return either(element, *items.all())


def instance_check(py: Python, value: Value, cls: Value) -> Value:
    def check(option: Value) -> Value:
        answer = classes.is_instance(py, option, cls)
        return either(option) if answer is None else Const(answer, py.it.influence_on(option))

    return lift(py.it, check, value)


def has_attribute(py: Python, value: Value, name: Value) -> Value:
    def check(option: Value) -> Value:
        known = string(name)
        if known is None or isinstance(option, Unknown):
            return either(option, name)
        found = attributes.lookup(py, option, known)
        if isinstance(option, External) and known not in option.slots and isinstance(found, External):
            is_known = found.name in py.library.functions or known in ("__path__", "__spec__")
            return TRUE if is_known else FALSE if known.startswith("_") else either()
        if isinstance(found, Unknown) and isinstance(option, Instance) and known not in option.slots:
            return either(found)
        return lift(py.it, lambda each: boolean(each is not MISSING), found)

    return py.it.each(value, check)
