"""Undecided conditions, and what each outcome says about the values that they test."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product
from math import prod
from typing import TYPE_CHECKING

from chroma_lint.engine.flow import Raised
from chroma_lint.engine.joins import doubt_if, join, join_paths
from chroma_lint.engine.values import (
    ABSENT,
    FALSE,
    MISSING,
    NARROWED,
    TRUE,
    Bound,
    Cause,
    Choice,
    Const,
    Implications,
    Items,
    Obj,
    Open,
    Text,
    Unknown,
    Value,
    current,
    options,
)

if TYPE_CHECKING:
    from chroma_lint.engine.interpreter import Interpreter

MAX_COMBINATIONS = 128
BOOLEANS = (TRUE, FALSE)


def doubt_of(*values: Value) -> Cause | None:
    """Why a path that depends on these values may not exist."""
    for value in values:
        if isinstance(value, Open):
            if value.doubt is not None:
                return value.doubt
            if type(value) is Choice and value.options is not BOOLEANS and (doubt := doubt_of(*value.options)):
                return doubt
        elif type(value) is Text and (doubt := doubt_of(*(part for part in value.parts if isinstance(part, Unknown)))):
            return doubt
    return None


def either(*operands: Value, if_true: Implications = (), if_false: Implications = ()) -> Choice:
    """A condition on the operands that may go both ways."""
    result = Choice(BOOLEANS, doubt_of(*operands))
    result.if_true, result.if_false = if_true, if_false
    return result


def decide(answer: bool | None, *operands: Value) -> Value:
    return either(*operands) if answer is None else TRUE if answer else FALSE


def as_condition(value: Value) -> Value:
    """For a branch on an object that may be empty after all: that path is in doubt, and the other is not."""
    if type(value) is not Unknown or not value.may_be_empty:
        return value
    doubt = Cause(f"{value.cause.reason}, and it may be empty", value.cause.place)
    return join_paths([(TRUE, None), (FALSE, doubt)], None, None)


def implications(it: Interpreter, value: Value, truth: bool) -> Implications:
    """What follows from the value being true, or false."""
    if not isinstance(value, Open):
        rest = unsure_rest(value) if truth else None
        return () if rest is None else ((rest, rest),)
    return ((value, _with_truth(it, value, truth)), *(value.if_true if truth else value.if_false))


def unsure_rest(sequence: Value) -> Choice | None:
    """The elements of a sequence that has any only on paths which may not exist."""
    items = next(iter(sequence.slots.values()), None) if sequence.is_container and isinstance(sequence, Obj) else None
    rest = items.rest if type(items) is Items and not items.known else None
    return rest if type(rest) is Choice and doubt_if(rest, rest) else None


def _with_truth(it: Interpreter, value: Value, truth: bool) -> Value:
    if type(value) is Unknown:
        return value if value.truth is not None else value.known_to_be(truth)
    if type(value) is Choice:
        if value.options is BOOLEANS:
            return TRUE if truth else FALSE
        kept = [_with_truth(it, option, truth) for option in value.options if it.truth(option) is not (not truth)]
        return join(kept, value.doubt, value.place) if kept else value
    return value


def assume(it: Interpreter, value: Value, truth: bool) -> None:
    for subject, narrowed in implications(it, value, truth):
        take(it, subject, narrowed)


def take(it: Interpreter, subject: Open, narrowed: Value) -> None:
    """Goes on along the path on which the subject is so."""
    it.doubt = it.doubt or doubt_if(subject, narrowed)
    narrow(it, subject, narrowed)


def or_assuming(it: Interpreter, given: Sequence[tuple[Open, Value]], value: Value, truth: bool) -> Implications:
    """What follows if either the given implications hold, or this is the path and the value has that truth."""
    subjects = [(subject, narrowed) for subject, narrowed in given if getattr(subject, "options", None) is not BOOLEANS]
    if not subjects:
        return ()
    position, doubt = it.heap.mark(), it.doubt
    assume(it, value, truth)
    it.doubt = doubt
    found = [(subject, narrowed, current(subject)) for subject, narrowed in subjects]
    it.heap.rewind(position)
    return tuple((subject, join([one, other], subject.doubt)) for subject, one, other in found if other is not subject)


def narrow(it: Interpreter, subject: Open, narrowed: Value) -> None:
    latest = current(subject)
    if not isinstance(latest, Open) or current(narrowed) is latest:
        return
    if latest is not subject and type(latest) is Choice and type(narrowed) is Choice:
        allowed = {option.identity() for option in latest.options}
        if not any(type(option) is Unknown for option in latest.options):
            kept = [option for option in narrowed.options if option.identity() in allowed]
            narrowed = join(kept, latest.doubt, latest.place) if kept else latest
    if narrowed is not latest and narrowed is not subject:
        it.heap.write(latest, NARROWED, ABSENT if narrowed is MISSING else narrowed)
        if type(subject) is Choice and subject.source is not None:
            _narrow_source(it, *subject.source, narrowed)


def _narrow_source(it: Interpreter, source: Choice, outcomes: Sequence[Value], narrowed: Value) -> None:
    """A guard on a value that was worked out from another, as `name.lower()` is, holds for that one too."""
    allowed = {option.identity(): option for option in options(narrowed)}
    kept: list[Value] = []
    for option, outcome in zip(source.options, outcomes, strict=True):
        if type(outcome) is Unknown:
            kept += allowed.values() if outcome is option else [option]
        elif type(outcome) is not Const or outcome.identity() in allowed:
            kept.append(option)
    if kept:
        narrow(it, source, join(kept, source.doubt, source.place))


def negate(it: Interpreter, value: Value) -> Value:
    value = as_condition(value)
    truth = it.truth(value)
    if truth is not None:
        return Const(not truth, it.influence_on(value))
    return either(value, if_true=implications(it, value, False), if_false=implications(it, value, True))


def to_boolean(it: Interpreter, value: Value) -> Value:
    value = as_condition(value)
    truth = it.truth(value)
    if truth is not None:
        return Const(truth, it.influence_on(value))
    return either(value, if_true=implications(it, value, True), if_false=implications(it, value, False))


def lift(it: Interpreter, operation: Callable[..., Value], *operands: Value) -> Value:
    """Applies an operation that has no effects to every combination of the operands' options."""
    for operand in operands:
        if operand.is_open:
            break
    else:
        return operation(*operands)
    operands = tuple(map(current, operands))
    choices = [operand for operand in operands if type(operand) is Choice]
    if not choices:
        return operation(*operands)
    alternatives = [operand.options if type(operand) is Choice else (operand,) for operand in operands]
    doubt = next((choice.doubt for choice in choices if choice.doubt), None)
    combinations = prod(map(len, alternatives))
    it.steps += min(combinations, MAX_COMBINATIONS) // 4
    if combinations > MAX_COMBINATIONS:
        return it.unknown("it has too many possible values", doubtful=True, lost=_has_objects(alternatives))
    results: list[Value] = []
    doubts: list[Cause | None] = []
    raised: list[Value] = []
    has_unsure = any(choice.unsure for choice in choices)
    for combination in product(*alternatives):
        try:
            results.append(operation(*combination))
            doubts.append(next(filter(None, map(doubt_if, operands, combination)), None) if has_unsure else None)
        except Raised as error:
            raised.append(error.value)
    if not results:
        raise Raised(join(raised))
    for exception in raised:
        it.may_raise(exception)
    joined = join_paths(list(zip(results, doubts, strict=True)), doubt, choices[0].place)
    if len(choices) == 1 and not raised and type(joined) is Choice and joined not in results:
        relate(it, joined, choices[0], results)
    return joined


def _has_objects(alternatives: Sequence[Sequence[Value]]) -> bool:
    return any(isinstance(each, (Obj, Bound)) and not each.is_open for listed in alternatives for each in listed)


def relate(it: Interpreter, result: Choice, subject: Choice, outcomes: Sequence[Value]) -> None:
    """Notes which of the subject's options make the result true, and which make it false."""
    if any(
        type(option) is Unknown and option is outcome for option, outcome in zip(subject.options, outcomes, strict=True)
    ):
        result.source = (subject, outcomes)
    truths = [None if _may_change(outcome) else it.truth(outcome) for outcome in outcomes]
    for truth in (True, False):
        kept = [
            _under(option, outcome, truth) if outcome.is_open else option
            for option, outcome, known in zip(subject.options, outcomes, truths, strict=True)
            if known is not (not truth)
        ]
        if kept and tuple(kept) != subject.options:
            narrowed = join(kept, subject.doubt, subject.place)
            follows: Implications = ((subject, narrowed),)
            if (subject.if_true or subject.if_false) and (known := it.truth(narrowed)) is not None:
                follows += subject.if_true if known else subject.if_false
            if truth:
                result.if_true = follows
            else:
                result.if_false = follows


def _may_change(value: Value) -> bool:
    return any(option.is_container for option in options(value)) if value.is_open else value.is_container


def _under(option: Value, outcome: Value, truth: bool) -> Value:
    if isinstance(outcome, Open):
        for subject, narrowed in outcome.if_true if truth else outcome.if_false:
            if subject is option:
                return narrowed
    return option
