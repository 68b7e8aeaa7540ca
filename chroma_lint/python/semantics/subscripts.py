"""Reading and writing `target[key]`."""

from __future__ import annotations

from collections.abc import Sequence

from chroma_lint.engine import libraries, originals, strings
from chroma_lint.engine.containers import Seq, Table
from chroma_lint.engine.holdings import leads_to
from chroma_lint.engine.joins import concatenate, fresh, join, may_be_missing, present
from chroma_lint.engine.keepers import callbacks_in, kept, kept_with_base
from chroma_lint.engine.later_uses import may_keep, may_overwrite_any
from chroma_lint.engine.narrowing import doubt_of, lift
from chroma_lint.engine.values import (
    MISSING,
    Arguments,
    Choice,
    Const,
    Function,
    Items,
    Marker,
    Text,
    Unknown,
    Value,
    integer,
    is_none,
    string,
)
from chroma_lint.python.semantics import assigning, attributes, sequences
from chroma_lint.python.semantics.hashing import as_key, look_up
from chroma_lint.python.semantics.host import compute
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import (
    Class,
    Descriptor,
    External,
    Instance,
    Modelled,
    Subscripted,
    key_for,
    lacks_protocols,
    unwrap,
)
from chroma_lint.system.environment import Environment

_ITEM = Marker("ITEM")


def get_item(py: Python, target: Value, key: Value) -> Value:
    it = py.it
    if (method := py.special(target, "__getitem__")) is not None:
        return it.apply(method, key)
    if isinstance(target, Modelled) and (found := target.item(py, key)) is not MISSING:
        return found
    container = unwrap(target)
    if isinstance(container, Table):
        return entry(py, target, container, key)
    if isinstance(container, Seq) or strings.is_text(container):
        if (as_index := py.special(key, "__index__")) is not None:
            key = it.apply(as_index)
        return lift(it, lambda index: _element(py, container, unwrap(index)), key)
    if isinstance(container, Unknown) and isinstance(key, Seq) and key.kind == "slice":
        return _slice(py, container, key.items.known)
    hook = target.own("__class_getitem__") if isinstance(target, Class) else None
    if isinstance(hook, Descriptor) and isinstance(function := hook.slots.get("__func__"), Function):
        return it.apply(function, target, key)
    if type(target) is External and target.name.endswith(".__dict__") and (name := string(key)):
        return py.library.attribute(py.library.external(target.name.removesuffix(".__dict__")), name)
    if isinstance(target, (Class, External, Subscripted)):
        if isinstance(target, External) and target.name.rpartition(".")[2].islower():
            return py.data(target)
        return Subscripted(target, key if isinstance(key, Seq) and key.kind == "tuple" else py.tuple(key))
    if isinstance(target, Unknown) and callbacks_in(it, [key]) and leads_to(key, it.wanted):
        return it.apply(target, key)
    if isinstance(target, Unknown) and (name := string(key)) is not None:
        py.may_fail("KeyError")
        return attributes.lookup(py, target, name if name.isupper() else f"[{name}]")
    py.note_inherited_use(target, "__getitem__")
    if kept_with_base(target):
        return it.apply(attributes.get(py, target, "__getitem__"), key)
    if lacks_protocols(target):
        return py.fail("TypeError", f"{target!r} has no items")
    return originals.may_be(py.data(target), originals.stored_in(it, target))


def entry(py: Python, target: Value, table: Table, key: Value) -> Value:
    found = look_up(py, table, key_for(table, as_key(py, key)))
    if not may_be_missing(found):
        return found
    if (fallback := py.special(target, "__missing__")) is not None:
        return py.it.each(found, lambda option: py.it.apply(fallback, key) if option is MISSING else option)
    if found is not MISSING:
        py.may_fail("KeyError", found)
        return present(found)
    failed = py.fail(
        "KeyError", f"there is no entry {key!r}" if strings.is_text(key) else "there is no such entry", certain=True
    )
    return py.process.anything(name) if isinstance(table, Environment) and (name := string(key)) else failed


def _element(py: Python, container: Value, index: Value) -> Value:
    if isinstance(index, Seq) and index.kind == "slice":
        return _slice(py, container, index.items.known)
    if strings.is_text(index) and (mapping := strings.as_a_container(container)) is not container:
        return py.it.get_item(mapping, index)
    if strings.is_text(index):
        return py.fail("TypeError", "the index is no number")
    if isinstance(container, Seq):
        found = sequences.picked(py, container, container.at(integer(index)))
        if integer(index) is None and isinstance(found, Choice):
            found.doubt = found.doubt or doubt_of(index)
        if integer(index) is None or (container.items.rest is not None and not container.items.known):
            py.may_fail("IndexError")
        return py.fail("IndexError", "the index is out of range", certain=True) if found is MISSING else found
    text, position = string(container), integer(index)
    if text is not None and position is not None:
        return compute(py, str.__getitem__, Arguments(), container, index)
    return py.data(container, index)


def _slice(py: Python, container: Value, bounds: Sequence[Value]) -> Value:
    lower, upper, step = map(integer, bounds)
    is_known = all(is_none(bound) or integer(bound) is not None for bound in bounds) and step != 0
    window = slice(lower, upper, step)
    if isinstance(container, Seq):
        items = container.items
        if is_known and items.rest is None:
            return Seq(container.kind, Items(items.known[window]))
        if is_known and step is None and upper is None and (lower or 0) >= 0:
            return Seq(container.kind, Items(items.known[window], items.rest))
        return Seq(container.kind, Items((), fresh(join(items.all())) if items.all() else None))
    if is_known and (text := string(container)) is not None:
        return Const(text[window], strings.origin_of([container]))
    if is_known and isinstance(container, Text) and not lower and step is None and (upper or 0) > 0:
        kept = container.prefix[:upper]
        return strings.from_parts(
            [kept, *([container.hole.derived()] if len(kept) < (upper or 0) else [])], container.origin
        )
    result = py.data(container)
    if is_known and not lower and step is None and (upper or 0) > 0:
        result.truth = py.it.truth(container)
    return result


def set_item(py: Python, target: Value, key: Value, value: Value) -> None:
    it = py.it
    if (method := py.special(target, "__delitem__" if value is MISSING else "__setitem__")) is not None:
        it.apply(method, key, *([] if value is MISSING else [value]))
        return
    container = unwrap(target)
    if isinstance(container, Table):
        key = key_for(container, as_key(py, key))
        if value is MISSING and it.catchers and type(container) is Table and container.get(it, key) is MISSING:
            py.fail("KeyError", "there is no such entry")
        container.put(it, key, value)
    elif isinstance(container, Seq):
        _set_element(py, container, key, value)
    elif isinstance(container, Unknown):
        may_keep(it, container, [key])
        if string(key) is None:
            may_overwrite_any(it, container)
        name = string(key) or "?"
        assigning.plain_put(py, container, name if name.isupper() else f"[{name}]", value)
        if container.keeper is not None:
            libraries.note_uses(it, kept(container.keeper), "__delitem__" if value is MISSING else "__setitem__")
    elif isinstance(container, External):
        py.library.note_stored(container, value, value)
    elif isinstance(container, Modelled):
        it.heap.write(container, (_ITEM, key.identity()), value)
    elif type(container) is Instance and container.cls.foreign and value is not MISSING:
        it.apply(attributes.get(py, container, "__setitem__"), key, value)


def _set_element(py: Python, sequence: Seq, key: Value, value: Value) -> None:
    items, index = sequence.items, integer(key)
    known = list(items.known)
    is_slice = isinstance(key, Seq) and key.kind == "slice"
    added = Items() if value is MISSING else py.it.iterate(value) if is_slice else Items((value,))
    if isinstance(key, Seq) and is_slice and all(is_none(b) or integer(b) is not None for b in key.items.known):
        lower, upper, step = map(integer, key.items.known)
        if step is None and (upper is None or items.rest is None or 0 <= upper <= len(known)):
            after = Items() if upper is None else Items(tuple(known[upper:]), items.rest)
            sequence.replace(py.it, concatenate(concatenate(Items(tuple(known[: lower or 0])), added), after))
            return
    if index is not None and (0 <= index < len(known) or (items.rest is None and -len(known) <= index < 0)):
        known[index : index + 1 or None] = added.known
        sequence.replace(py.it, Items(tuple(known), items.rest))
    elif items.all() or added.all():
        sequence.replace(py.it, Items((), join([*items.all(), *added.all()])))
