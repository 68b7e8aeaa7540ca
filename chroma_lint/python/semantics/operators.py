"""Operators."""

from __future__ import annotations

import operator as host
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from chroma_lint.engine import originals, strings
from chroma_lint.engine.containers import Seq, Table, contents
from chroma_lint.engine.exceptions import LIBRARY_ERROR
from chroma_lint.engine.generators import Generator
from chroma_lint.engine.holdings import leads_to, reach_of
from chroma_lint.engine.joins import concatenate, join
from chroma_lint.engine.keepers import Keeper, callbacks_in, keep
from chroma_lint.engine.later_uses import may_keep
from chroma_lint.engine.narrowing import either, lift, negate
from chroma_lint.engine.values import (
    FALSE,
    MISSING,
    NONE,
    Arguments,
    Bound,
    Cause,
    Const,
    Function,
    Items,
    Obj,
    Open,
    Text,
    Unknown,
    Value,
    boolean,
    integer,
    options,
    string,
)
from chroma_lint.python.semantics import attributes, coroutines, errors, sequences
from chroma_lint.python.semantics.comparisons import (
    across,
    contains,
    equal,
    has_attribute,
    identical,
    instance_check,
    is_subset,
    overloaded,
)
from chroma_lint.python.semantics.host import NotConstant, pure, to_host
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import (
    Class,
    External,
    Instance,
    Model,
    Modelled,
    Subscripted,
    marked_as_bytes,
    unwrap,
)

_ARITHMETIC: dict[str, tuple[str, Callable[[Any, Any], Any]]] = {
    "+": ("add", host.add),
    "-": ("sub", host.sub),
    "*": ("mul", host.mul),
    "/": ("truediv", host.truediv),
    "//": ("floordiv", host.floordiv),
    "%": ("mod", host.mod),
    "**": ("pow", host.pow),
    "@": ("matmul", host.matmul),
    "|": ("or", host.or_),
    "&": ("and", host.and_),
    "^": ("xor", host.xor),
    "<<": ("lshift", host.lshift),
    ">>": ("rshift", host.rshift),
    "<": ("lt", host.lt),
    "<=": ("le", host.le),
    ">": ("gt", host.gt),
    ">=": ("ge", host.ge),
}
_ORDERINGS = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
"""Each with its mirror image."""
_PLAIN = (Const, Text, Unknown, Seq)
MAX_REPEATED = 32
_MAX_INTEGER = 2**64
_HUGE_WIDTH = re.compile(r"\d{4}")
_PERCENT_FIELD = re.compile(r"%(?:\((\w+)\))?([-#0 +\d.]*)([a-z%])")


def operate(py: Python, operator: str, operands: Sequence[Value]) -> Value:
    if operator in _SPECIAL:
        return _SPECIAL[operator](py, *operands)
    if operator not in _ARITHMETIC:
        return py.it.each(operands[0], lambda left: _in_place(py, operator[:-1], left, operands[1]))
    return across(py, partial(_binary, py, operator), *operands)


def method_for(operator: str, *, reflected: bool) -> str:
    """The name of the special method, without its underscores."""
    if reflected and operator in _ORDERINGS:
        return _ARITHMETIC[_ORDERINGS[operator]][0]
    return "r" * reflected + _ARITHMETIC[operator][0]


def _in_place(py: Python, operator: str, left: Value, right: Value) -> Value:
    if (method := py.special(left, f"__i{_ARITHMETIC[operator][0]}__")) is not None:
        return py.it.apply(method, right)
    inner = unwrap(left)
    if isinstance(inner, Seq) and (inner.kind, operator) in (("list", "+"), ("set", "|")):
        sequences.extend(py, inner, py.it.iterate(right))
        return left
    if isinstance(inner, Seq) and inner.kind in ("list", "set"):
        inner.replace(py.it, py.it.iterate(operate(py, operator, [inner, right])))
        return left
    if isinstance(inner, Table) and operator == "|":
        py.builtins.merge(inner, right)
        return left
    may_keep(py.it, left, [right])
    originals.change(py.it, left)
    return operate(py, operator, [left, right])


def _binary(py: Python, operator: str, left: Value, right: Value) -> Value:
    compute = _ARITHMETIC[operator][1]
    if type(left) not in _PLAIN or type(right) not in _PLAIN:
        for side, other in ((left, right), (right, left)):
            may_keep(py.it, side, [other] if isinstance(other, Obj) and py.is_callback(other) else [])
        if (result := _by_objects(py, operator, left, right)) is not MISSING:
            return result
        left, right = unwrap(left), unwrap(right)
    if Unknown in (type(left), type(right)) and (pipeline := _pipeline(py, operator, left, right)):
        return pipeline
    if operator == "|" and any(isinstance(side, (Class, External, Subscripted)) for side in (left, right)):
        return Subscripted(NONE, py.tuple(left, right))
    if operator == "%" and (template := string(left)) is not None:
        return _percent_format(py, template, left, right)
    if isinstance(left, Const) and isinstance(right, Const) and not _is_too_large(operator, left.value, right.value):
        try:
            return Const(compute(left.value, right.value), strings.origin_of([left, right]))
        except (ArithmeticError, TypeError, ValueError) as error:
            return py.fail(type(error).__name__, f"{operator} fails on these values")
    if isinstance(left, Const) and isinstance(right, Const) and operator != "+":
        return py.it.unknown("it is too large to compute", doubtful=True)
    if operator == "+" and (strings.is_text(left) or strings.is_text(right)):
        if any(
            isinstance(side, (Modelled, Instance, Seq, Table, Const)) and not strings.is_text(side)
            for side in (left, right)
        ):
            py.it.may_raise(LIBRARY_ERROR)
        return strings.concatenate(py.it, [py.it.to_text(left), py.it.to_text(right)])
    if operator in ("/", "//", "%") and isinstance(right, (Unknown, External)) and not py.it.truth(right):
        py.may_fail("ZeroDivisionError")
    if operator in _ORDERINGS:
        return _order(py, operator, left, right)
    return _on_containers(py, operator, left, right) or py.data(left, right)


def _pipeline(py: Python, operator: str, *sides: Value) -> Value | None:
    """A library's object that an operator joins with the project's functions keeps them, to call when it is used."""
    if operator != "|" and not any(isinstance(side, (Function, Bound, Instance)) for side in sides):
        return None
    steps = [step for step in callbacks_in(py.it, sides) if not isinstance(step, Class)]
    if not reach_of(*steps):
        return None
    keeper = Keeper()
    keep(py.it, keeper, steps)
    return Unknown(Cause("it is a library's pipeline", py.it.place()), keeper=keeper)


def _by_objects(py: Python, operator: str, left: Value, right: Value) -> Value:
    for receiver, other, reflected in ((left, right, False), (right, left, True)):
        result = overloaded(py, receiver, method_for(operator, reflected=reflected), other)
        if result is MISSING and isinstance(receiver, Modelled):
            result = receiver.operate(py, operator, other, reflected=reflected)
        if result is not MISSING:
            return result
    for side in (left, right):
        py.note_inherited_use(side, method_for(operator, reflected=side is right))
    return MISSING


def _order(py: Python, operator: str, left: Value, right: Value) -> Value:
    if isinstance(left, Seq) and isinstance(right, Seq):
        if left.kind in sequences.SETS and operator in ("<=", ">="):
            return is_subset(py, *((left, right) if operator == "<=" else (right, left)))
        if left.kind not in sequences.SETS and (deciding := _first_difference(py, left, right)) is not None:
            return operate(py, operator, deciding)
        with suppress(NotConstant, TypeError):
            if left.kind not in sequences.SETS:
                return boolean(_ARITHMETIC[operator][1](to_host(left), to_host(right)))
    return either(left, right)


def _first_difference(py: Python, left: Seq, right: Seq) -> tuple[Value, Value] | None:
    """The elements that decide the order of two sequences: the first that may differ, if they surely do."""
    for pair in zip(left.items.known, right.items.known, strict=False):
        if (same := py.it.truth(equal(py, *pair))) is not True:
            return pair if same is False else None
    return None


def _is_too_large(operator: str, left: Any, right: Any) -> bool:
    if operator == "+" and isinstance(left, str) and isinstance(right, str):
        return len(left) + len(right) > strings.MAX_LENGTH
    if operator == "*" and isinstance(left, str) != isinstance(right, str):
        text, count = (left, right) if isinstance(left, str) else (right, left)
        return isinstance(count, int) and len(text) * count > strings.MAX_LENGTH
    if operator in ("**", "<<") and isinstance(right, (int, float)) and abs(right) > 64:
        return True
    return any(isinstance(side, int) and abs(side) > _MAX_INTEGER for side in (left, right))


def _on_containers(py: Python, operator: str, left: Value, right: Value) -> Value | None:
    if isinstance(left, Table) and operator == "|":
        merged = left.copy()
        merged.update(py.it, py.as_table(right))
        return merged
    if isinstance(right, Seq) and operator == "+" and not isinstance(left, Seq):
        return Seq(right.kind, concatenate(py.it.iterate(left), right.items))
    if not isinstance(left, Seq):
        return _on_containers(py, operator, right, left) if operator == "*" and isinstance(right, Seq) else None
    kind = "set" if left.kind == "keys" else left.kind
    if operator == "^":
        return operate(py, "|", [operate(py, "-", pair) for pair in ((left, right), (right, left))])
    if operator in ("+", "|"):
        return sequences.make(py, kind, concatenate(left.items, py.it.iterate(right)))
    count = integer(right)
    if (
        operator == "*"
        and count is not None
        and left.items.rest is None
        and count * len(left.items.known) <= MAX_REPEATED
    ):
        return Seq(left.kind, Items(left.items.known * count))
    if operator in ("-", "&") and left.items.rest is None:
        found = [py.it.truth(contains(py, element, right)) for element in left.items.known]
        if None not in found:
            kept = (
                element for element, inside in zip(left.items.known, found, strict=True) if inside is (operator == "&")
            )
            return Seq(kind, Items(tuple(kept)))
    elements = left.items.all()
    return Seq(kind, Items((), join(elements) if elements else None))


def _percent_format(py: Python, template: str, left: Value, right: Value) -> Value:
    values = list(right.items.all()) if isinstance(right, Seq) and right.kind == "tuple" else [right]
    origin, position = strings.origin_of([left]), 0
    pieces: list[Value] = []
    for match in _PERCENT_FIELD.finditer(template):
        pieces.append(Const(template[position : match.start()], origin))
        position = match.end()
        if match[3] == "%":
            pieces.append(Const("%"))
            continue
        value = py.it.get_item(right, Const(match[1])) if match[1] else values.pop(0) if values else py.data(right)
        pieces.append(_percent_field(py, match[2], match[3], value))
    return strings.concatenate(py.it, [*pieces, Const(template[position:], origin)])


def _percent_field(py: Python, flags: str, kind: str, value: Value) -> Value:
    if kind in "sd" and not flags:
        return py.it.to_text(value)
    if kind == "r" and not flags:
        return py.it.each(value, partial(represent, py))
    return py.data(value) if _HUGE_WIDTH.search(flags) else pure(f"%{flags}{kind}".__mod__)(py, Arguments([value]))


def represent(py: Python, value: Value) -> Value:
    """`repr()`. `value` is no Choice."""
    if (method := py.special(value, "__repr__")) is not None:
        return py.it.to_text(py.it.apply(method))
    if isinstance(value, Instance) and py.builtins.cls("BaseException") in value.cls.mro:
        return py.it.apply(py.library.value("builtins._describe"), value)
    if isinstance(value, (Const, Table)) or (isinstance(value, Seq) and value.kind in ("list", "tuple")):
        with suppress(NotConstant):
            return Const(repr(to_host(value)))
    if value.is_a_path:
        return strings.concatenate(py.it, [Const("PosixPath('"), py.to_text(value), Const("')")])
    fields = value.slots.values() if isinstance(value, Instance) and leads_to(value, py.it.wanted) else ()
    inside = callbacks_in(py.it, [*contents(unwrap(value)), *fields])
    shown = (py.special(held, "__repr__") for held in inside)
    for method in filter(None, shown):
        if leads_to(method.function if isinstance(method, Bound) else method, py.it.wanted):
            py.it.apply(method)
    return py.to_text(value) if isinstance(value, (Modelled, Class)) else py.data(value)


def _append(py: Python, sequence: Value, element: Value) -> Value:
    if isinstance(sequence, Seq):
        sequences.extend(py, sequence, Items((element,)))
    return NONE


def format_value(py: Python, value: Value, conversion: Value, spec: Value) -> Value:
    if string(conversion) in ("r", "a"):
        value = py.it.each(value, partial(represent, py))
    elif string(conversion) == "s":
        value = py.it.to_text(value)
    elif (method := py.special(value, "__format__")) is not None:
        return py.it.to_text(py.it.apply(method, spec))
    known_spec = string(spec)
    if known_spec in ("", "s"):
        return py.it.to_text(value)
    is_modest = known_spec is not None and not _HUGE_WIDTH.search(known_spec)
    return pure(format)(py, Arguments([value, spec])) if is_modest else py.data(value)


def overloadable(name: str, otherwise: Model) -> Model:
    """A function that first asks its argument's special method of that name."""

    def run(py: Python, arguments: Arguments) -> Value:
        def for_one(value: Value) -> Value:
            method, rest = py.special(value, f"__{name}__"), arguments.positional[1:]
            if method is None:
                return otherwise(py, arguments.with_positional([value, *rest]))
            return py.it.call(method, arguments.with_positional(rest))

        has_object = any(isinstance(option, (Instance, Class)) for option in options(arguments.get(0)))
        return py.it.each(arguments.get(0), for_one) if has_object else otherwise(py, arguments)

    return run


def _unary(compute: Callable[[Any], Any]) -> Callable[[Python, Value], Value]:
    return lambda py, operand: overloadable(compute.__name__, pure(compute))(py, Arguments([operand]))


def _returned(py: Python, source: Value) -> Value:
    """The value of `yield from source`."""
    source = coroutines.run_any(py, source)
    return py.it.each(source, lambda option: option.result if isinstance(option, Generator) else py.data(option))


def _as_bytes(py: Python, text: Value) -> Value:
    return marked_as_bytes(text, is_bytes=True)


def _not_equal(py: Python, left: Value, right: Value) -> Value:
    method = py.special(left, "__ne__")
    return negate(py.it, equal(py, left, right)) if method is None else py.it.apply(method, right)


def _match_sequence(py: Python, value: Value, count: Value, has_star: Value) -> Value:
    def check(option: Value) -> Value:
        option, wanted = unwrap(option), integer(count) or 0
        if not isinstance(option, Seq) or option.kind in sequences.SETS:
            return either(option) if isinstance(option, Open) else FALSE
        if option.items.rest is not None:
            return either(option)
        length = len(option.items.known)
        return boolean(length >= wanted if py.it.truth(has_star) else length == wanted)

    return lift(py.it, check, value)


def _match_argument(py: Python, value: Value, cls: Value, index: Value) -> Value:
    if isinstance(cls, Class) and cls.is_builtin:
        return value
    names = attributes.lookup(py, cls, "__match_args__")
    name = string(py.it.get_item(names, index)) if isinstance(names, Obj) else None
    return py.data(value) if name is None else py.it.get_attribute(value, name)


_SPECIAL: dict[str, Callable[..., Value]] = {
    "==": equal,
    "!=": _not_equal,
    "is": lambda py, left, right: lift(py.it, partial(identical, py), left, right),
    "in": contains,
    "neg": _unary(host.neg),
    "pos": _unary(host.pos),
    "~": _unary(host.invert),
    "from": errors.with_cause,
    "await": coroutines.wait_for,
    "aiter": coroutines.async_iterator,
    "annotations_run": lambda py: py.it.unknown("Python may evaluate this annotation", doubtful=True),
    "slice": lambda py, *bounds: Seq("slice", Items(bounds)),
    "format": format_value,
    "bytes": _as_bytes,
    "returned": _returned,
    "ellipsis": lambda py: Const(...),
    "number": lambda py: py.data(),
    "append": _append,
    "isinstance": instance_check,
    "hasattr": has_attribute,
    "match_sequence": _match_sequence,
    "match_mapping": lambda py, value: instance_check(py, value, py.library.external("collections.abc.Mapping")),
    "match_argument": _match_argument,
}
