"""The cases of a parameterised test."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from math import prod

from chroma_lint.engine.containers import Seq
from chroma_lint.engine.holdings import reach_of
from chroma_lint.engine.joins import fresh, join
from chroma_lint.engine.values import FALSE, MISSING, Cause, Const, Value, string
from chroma_lint.proof.reach import SITES
from chroma_lint.python.runners.items import Fixture, Item, Mark, is_pytests, marks_in, texts_in
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import Instance

MAX_COMBINATIONS = 512
"""Past this many, each row still runs by itself, and one more case stands for every combination of them."""

Row = tuple[list[Value], tuple[Mark, ...]]
Case = tuple[dict[str, Value], dict[str, Value], tuple[Mark, ...]]


def cases_of(py: Python, item: Item, marks: Sequence[Mark], fixtures: Sequence[Fixture]) -> list[Item]:
    """The item once for each combination of its parameters and those of its fixtures."""
    axes = [_axis(py, mark) for mark in marks if mark.name == "parametrize"]
    named = {name for axis in axes for direct, indirect, _ in axis[:1] for name in (*direct, *indirect)}
    for fixture in fixtures:
        if fixture.name not in named and py.it.truth(fixture.params) is not False:
            rows = _rows(py, fixture.params, 1)
            _make_ids(py, fixture.ids, rows)
            axes.append([({}, {fixture.name: values[0]}, own) for values, own in rows])
    if not axes:
        return [item]
    longest = max(map(len, axes))
    if prod(map(len, axes)) <= max(longest, MAX_COMBINATIONS):
        combinations = list(product(*axes))
    else:
        combinations = [tuple(axis[index % len(axis)] for axis in axes) for index in range(longest)]
        cause = Cause("the test has too many combinations of parameters to follow each", item.place)
        combinations.append(tuple(_any_of(axis, cause) for axis in axes))
    return [
        replace(
            item,
            parameters={name: value for case in combination for name, value in case[0].items()},
            fixture_parameters={name: value for case in combination for name, value in case[1].items()},
            marks=(*item.marks, *(mark for case in combination for mark in case[2])),
        )
        for combination in combinations
    ]


def _any_of(axis: Sequence[Case], cause: Cause) -> Case:
    direct = {name: join([case[0][name] for case in axis], cause) for name in axis[0][0]}
    indirect = {name: join([case[1][name] for case in axis], cause) for name in axis[0][1]}
    return direct, indirect, ()


def _axis(py: Python, mark: Mark) -> list[Case]:
    spelt, indirect = mark.get(0, "argnames"), mark.get(2, "indirect", FALSE)
    text = string(spelt)
    names = [name.strip() for name in text.split(",") if name.strip()] if text else texts_in(py, spelt)
    handed_on = texts_in(py, indirect) if isinstance(indirect, Seq) else names if py.it.truth(indirect) else []
    rows = _rows(py, mark.get(1, "argvalues"), len(names), is_bare=text is not None and len(names) == 1)
    _make_ids(py, mark.get(3, "ids"), rows)
    return [
        (
            {name: value for name, value in zip(names, values, strict=False) if name not in handed_on},
            {name: value for name, value in zip(names, values, strict=False) if name in handed_on},
            own,
        )
        for values, own in rows
    ]


def _make_ids(py: Python, naming: Value, rows: Sequence[Row]) -> None:
    """pytest hands each value to the function that names the cases."""
    if naming is MISSING or isinstance(naming, (Const, Seq)):
        return
    for value in (value for values, _ in rows for value in values):
        if (reach_of(naming) | reach_of(value)) & py.it.wanted & SITES:
            py.unless_raised(partial(py.it.apply, naming, value))


def _rows(py: Python, listed: Value, width: int, *, is_bare: bool = True) -> list[Row]:
    rows = []
    for row in py.it.iterate(listed).all():
        is_set = isinstance(row, Instance) and is_pytests(row, "ParameterSet")
        marks = marks_in(row.slots["marks"]) if isinstance(row, Instance) and is_set else ()
        whole = row.slots["values"] if isinstance(row, Instance) and is_set else row
        if is_bare and not is_set:
            rows.append(([row], marks))
        else:
            items = py.it.iterate(whole)
            rows.append(([*items.known, *(fresh(items.rest or py.data(whole)) for _ in range(width))][:width], marks))
    return rows
