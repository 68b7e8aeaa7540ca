"""Loops: known rounds are unrolled, and the others are summed up."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from chroma_lint import ir
from chroma_lint.engine.flow import DEAD, Branch, Jump, attempt, fork, rejoin
from chroma_lint.engine.joins import fresh, is_number, join
from chroma_lint.engine.narrowing import assume, doubt_of
from chroma_lint.engine.strings import is_text
from chroma_lint.engine.values import MISSING, NARROWED, Clock, Value, current, options

if TYPE_CHECKING:
    from chroma_lint.engine.interpreter import Interpreter

MAX_WHILE_ROUNDS = 200
MAX_UNCERTAIN_ROUNDS = 2
MAX_SUMMARY_ROUNDS = 3


def run_for_each(it: Interpreter, node: ir.ForEach) -> Jump | None:
    items = it.iterate(it.evaluate(node.iterable))
    since = len(it.frame.exits)

    def visit(element: Value) -> Jump | None:
        it.assign(node.target, element)
        return _round(it, node.body, node.label)

    def visit_any(rest: Value) -> Jump | None:
        return visit(fresh(rest))

    def rounds() -> Jump | None:
        rest = items.rest
        for index, element in enumerate(items.known):
            if index and it.is_short_of_fuel():
                rest = join(items.all()[index:])
                break
            if (jump := visit(current(element))) is not None:
                return jump
        if rest is not None:
            branches: list[Branch] = [partial(visit_any, rest), lambda: None]
            if (jump := _summarise(it, partial(fork, it, branches, doubt_of(rest)))) is not None:
                return jump
        return it.run(node.otherwise)

    return _leave(it, rounds, since, node.label)


def run_while(it: Interpreter, node: ir.While) -> Jump | None:
    frame = it.frame
    since = len(frame.exits)

    def once() -> Jump | None:
        return _round(it, node.body, node.label) or it.run(node.step)

    def under(test: Value, truth: bool) -> Jump | None:
        assume(it, test, truth)
        return once() if truth else None

    def maybe_once() -> Jump | None:
        test = it.evaluate(node.test)
        truth = it.truth(test)
        if truth is not None:
            return once() if truth else None
        return fork(it, [partial(under, test, True), partial(under, test, False)], doubt_of(test))

    def rounds() -> Jump | None:
        uncertain = 0
        for count in range(MAX_WHILE_ROUNDS):
            truth = it.truth(it.evaluate(node.test))
            if truth is False:
                return it.run(node.otherwise)
            if truth is None or uncertain >= MAX_UNCERTAIN_ROUNDS or (count and it.is_short_of_fuel()):
                break
            exits, clock = len(frame.exits), Clock.now
            if (jump := once()) is not None:
                return jump
            endless = isinstance(node.test, ir.Constant)
            uncertain += len(frame.exits) > exits or (endless and Clock.now != clock)
        if (jump := _summarise(it, maybe_once)) is not None:
            return jump
        # Without an exit the loop runs until its thread is stopped, and other code goes on meanwhile.
        return DEAD if isinstance(node.test, ir.Constant) and len(frame.exits) > since else it.run(node.otherwise)

    return _leave(it, rounds, since, node.label)


def _round(it: Interpreter, body: ir.Statements, label: str | None) -> Jump | None:
    since = len(it.frame.exits)
    jump = attempt(it, lambda: it.run(body), since)
    return rejoin(it, jump, since, lambda jump: jump.kind == "continue" and jump.label in (None, label))


def _leave(it: Interpreter, rounds: Branch, since: int, label: str | None) -> Jump | None:
    doubt = it.doubt
    jump = rejoin(
        it, attempt(it, rounds, since), since, lambda jump: jump.kind == "break" and jump.label in (None, label)
    )
    if len(it.frame.exits) == since:
        it.doubt = doubt
    return jump


def _summarise(it: Interpreter, optional_round: Callable[[], Jump | None]) -> Jump | None:
    """Stands for any number of rounds: repeats one while it brings new values, and widens those that keep changing."""
    heap = it.heap
    rounds = MAX_SUMMARY_ROUNDS if it.deadline is None else 1
    for count in range(1, rounds + 1):
        position, clock = heap.mark(), Clock.now
        if (jump := optional_round()) is not None:
            return jump
        changed = False
        for (obj, key), old in heap.before(position).items():
            if obj.born >= clock or key is NARROWED or old is MISSING:
                continue
            value = obj.slots.get(key, MISSING)
            known = {option.identity() for option in options(old)}
            news = [option for option in options(value) if option.identity() not in known]
            if any(map(is_number, news)) or (count == MAX_SUMMARY_ROUNDS and any(map(is_text, news))):
                kept = [option for option in options(value) if not is_number(option)]
                heap.write(obj, key, join([*kept, it.unknown("it changes in a loop")]))
            changed = changed or (bool(news) and (count == 1 or not any(map(_is_fresh_each_round, news))))
        if not changed:
            break
    return None


def _is_fresh_each_round(value: Value) -> bool:
    """Whether a value is new only because every round allocates its own."""
    return not is_number(value) and not hasattr(value, "value")
