"""Loops: known rounds are unrolled, and the others are summed up."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import TYPE_CHECKING

from chroma_lint.engine import ir
from chroma_lint.engine.collecting import only_collects
from chroma_lint.engine.containers import ITEMS, Seq
from chroma_lint.engine.exceptions import protected
from chroma_lint.engine.flow import DEAD, Branch, Jump, attempt, common_spans, fork, meet, rejoin, take_exits
from chroma_lint.engine.generators import Generator, remaining_name
from chroma_lint.engine.heap import Cell
from chroma_lint.engine.holdings import leads_to
from chroma_lint.engine.joins import doubt_if, fresh, is_number, join, present
from chroma_lint.engine.keepers import within
from chroma_lint.engine.narrowing import assume, doubt_of, lift, to_boolean
from chroma_lint.engine.searching import nodes_among
from chroma_lint.engine.strings import is_text
from chroma_lint.engine.values import (
    MISSING,
    NARROWED,
    Bound,
    Clock,
    Const,
    Items,
    Marker,
    Native,
    Obj,
    Scope,
    Text,
    Unknown,
    Value,
    boolean,
    current,
    options,
)

if TYPE_CHECKING:
    from chroma_lint.engine.interpreter import Interpreter

MAX_WHILE_ROUNDS = 200
MAX_WHILE_STEPS = 5000
MAX_UNCERTAIN_ROUNDS = 2
MAX_SUMMARY_ROUNDS = 8
WIDENING_ROUND = 3
_ANYTHING = (Unknown, None)
_OPEN_ENDED = Marker("OPEN_ENDED")


def run_for_each(it: Interpreter, node: ir.ForEach) -> Jump | None:
    iterable, frame = it.language.iterator_of(it.evaluate(node.iterable)), it.frame
    if isinstance(iterable, Generator) and (frame.suspends or not _only_collects(it, node)):
        if frame.suspends or iterable.must_be_stepped(it, node):
            return _delegate(it, node, iterable)
        iterable.note_running_ahead(it)
    used_up = iterable if type(iterable) is Seq and iterable.kind == "iterator" else None
    first = it.iterate(iterable) if used_up is None else used_up.items
    since = len(frame.exits)

    def items() -> Items:
        """A list may change while it is looped over."""
        return iterable.items if type(iterable) is Seq else first

    def visit(element: Value, index: int) -> Jump | None:
        if frame.suspends:
            remaining = Items(items().known[index + 1 :], items().rest)
            it.heap.write(frame.scope, remaining_name(node), Seq("list", remaining))
        if used_up is not None:
            used_up.replace(it, Items(items().known[index + 1 :], items().rest))
        it.assign(node.target, element)
        return _round(it, node.body, node.label)

    def visit_any(start: int) -> Jump | None:
        later = _from(items(), start)
        if not later:
            return None
        element = fresh(join(later))
        it.doubt = it.doubt or doubt_if(element, element)
        return visit(element, start - 1)

    def rounds() -> Jump | None:
        index, began = 0, it.steps
        while index < len(items().known) and not (it.steps > began and it.is_short_of_fuel(began)):
            if (jump := visit(current(items().known[index]), index)) is not None:
                return jump
            index += used_up is None
        later = _from(items(), index)
        branches: list[Branch] = [partial(visit_any, index), lambda: None]
        return _summarise(it, partial(fork, it, branches, doubt_of(*later))) if later else None

    return _leave(it, rounds, since, node)


def _only_collects(it: Interpreter, node: ir.ForEach) -> bool:
    """A handler of the same function would see the part that was collected before an error."""
    function, is_guarded = it.frame.function, any(each.frame is it.frame for each in it.catchers)
    return function is not None and not is_guarded and only_collects(node, function.node)


def _from(items: Items, start: int) -> tuple[Value, ...]:
    return Items(items.known[start:], items.rest).all()


def _delegate(it: Interpreter, node: ir.ForEach, source: Generator) -> Jump | None:
    """Steps the generator once for each round. A generator that is itself being stepped then stays suspended too."""
    it.heap.write(it.frame.scope, remaining_name(node), source)
    element = Obj()

    def advance() -> Value:
        it.heap.write(element, "value", found := source.step(it))
        return lift(it, lambda option: boolean(option is not MISSING), found)

    has_exit = any(type(each) in (ir.Break, ir.Return) for each in nodes_among(node.body))
    may_leave = has_exit and leads_to(source, it.wanted)

    def once() -> Jump | None:
        if may_leave:
            source.try_closing(it)
        it.assign(node.target, present(element.slots.get("value", MISSING)))
        return _round(it, node.body, node.label)

    run = partial(_repeat, it, node, advance, once, endless=False)
    is_closed = has_exit and (source.is_held_by_a_loop or it.language.loops_close_generators)
    return protected(it, run, lambda _: source.perhaps_close(it)) if is_closed else run()


def run_while(it: Interpreter, node: ir.While) -> Jump | None:
    def once() -> Jump | None:
        return _round(it, node.body, node.label) or it.run(node.step)

    return _repeat(it, node, partial(it.evaluate, node.test), once, endless=isinstance(node.test, ir.Constant))


def _repeat(
    it: Interpreter, node: ir.While | ir.ForEach, check: Callable[[], Value], once: Branch, *, endless: bool
) -> Jump | None:
    frame, latest = it.frame, Obj()
    since = len(frame.exits)

    def go_round(test: Value) -> Jump | None:
        assume(it, test, True)
        jump = once()
        if jump is None:
            it.heap.write(latest, "test", to_boolean(it, check()))
        return jump

    def maybe_once() -> Jump | None:
        # The summed-up state stands for every time that the test is made, so one path always stays as it is.
        test = current(latest.slots["test"])
        return fork(it, [partial(go_round, test), lambda: None], doubt_of(test))

    def rounds() -> Jump | None:
        uncertain, last_step = 0, it.steps + MAX_WHILE_STEPS
        latest.slots["test"] = to_boolean(it, check())
        for count in range(MAX_WHILE_ROUNDS):
            truth = it.truth(latest.slots["test"])
            if truth is False:
                return None
            if (
                truth is None
                or uncertain >= MAX_UNCERTAIN_ROUNDS
                or (count and it.is_short_of_fuel(last_step - MAX_WHILE_STEPS))
            ):
                break
            if count >= MAX_UNCERTAIN_ROUNDS and it.steps > last_step:
                break
            exits, forks = len(frame.exits), it.forks
            if (jump := go_round(latest.slots["test"])) is not None:
                return jump
            uncertain += len(frame.exits) > exits or (endless and it.forks > forks)
        if (jump := _summarise(it, maybe_once)) is not None:
            return jump
        # Without an exit the loop runs until its thread is stopped, and other code goes on meanwhile.
        return DEAD if endless and len(frame.exits) > since else None

    return _leave(it, rounds, since, node)


def _towards(it: Interpreter, kind: str, label: str | None, body: Branch) -> Jump | None:
    """Runs a body at whose end the jumps of that kind land."""
    frame = it.frame
    outer = frame.landings
    frame.landings = outer | {kind: len(it.heap.trail) if label is None else frame.start}
    try:
        return attempt(it, body, len(frame.exits))
    finally:
        frame.landings = outer


def _round(it: Interpreter, body: ir.Statements, label: str | None) -> Jump | None:
    since, doubt = len(it.frame.exits), it.doubt
    jump = _towards(it, "continue", label, partial(it.run, body))
    return rejoin(it, jump, since, lambda jump: jump.kind == "continue" and jump.label in (None, label), doubt)


def _leave(it: Interpreter, rounds: Branch, since: int, node: ir.While | ir.ForEach) -> Jump | None:
    doubt = it.doubt

    def breaks(jump: Jump) -> bool:
        return jump.kind == "break" and jump.label in (None, node.label)

    jump = _towards(it, "break", node.label, rounds)
    if jump is None and node.otherwise:
        # A `break` in the else clause leaves the loop around this one, so this loop's own wait aside meanwhile.
        waiting = take_exits(it, since, breaks)
        last_doubt, it.doubt = it.doubt, doubt

        def run_else() -> Jump | None:
            it.doubt = last_doubt
            return it.run(node.otherwise)

        def resume() -> None:
            meet(it, waiting, doubt)

        branches: list[Branch] = [run_else, resume] if waiting else [run_else]
        it.frame.elsewhere = common_spans([it.frame.elsewhere, *(each.state.elsewhere for each in waiting)])
        jump = fork(it, branches)
    else:
        jump = rejoin(it, jump, since, breaks, doubt)
    if len(it.frame.exits) == since:
        it.doubt = doubt
    return jump


def _summarise(it: Interpreter, optional_round: Branch) -> Jump | None:
    """Stands for any number of rounds: repeats one until it brings no new value, and widens what keeps changing."""
    heap = it.heap
    carried: set[Cell] = set()
    # They may hold anything by now, or lie under an unknown key for which an earlier round's stands.
    passed_over: set[Cell] = set()
    had_new_input, began = False, Clock.now
    for count in itertools.count(1):
        position, clock = heap.mark(), Clock.now
        began = clock if count <= MAX_SUMMARY_ROUNDS else began
        if (jump := optional_round()) is not None:
            return jump
        before = heap.before(position)
        added = (cell for cell, old in before.items() if old is MISSING and count > MAX_SUMMARY_ROUNDS)
        passed_over.update(cell for cell in added if isinstance(cell[1], Unknown))
        news_by_cell = {
            (obj, key): news
            for (obj, key), old in before.items()
            if obj.born < began and key is not NARROWED and (old is not MISSING or _is_new_cell(obj, key, count))
            if (obj, key) not in passed_over
            if (news := _news(old, obj.slots.get(key, MISSING)))
        }
        for (obj, key), news in news_by_cell.items():
            value = obj.slots.get(key, MISSING)
            counts = any(map(is_number, news)) and type(value) is not Items
            if counts or (count >= WIDENING_ROUND and any(map(is_text, news))):
                heap.write(obj, key, _widened(value, it.unknown("it changes in a loop")))
        moving = {cell for cell, news in news_by_cell.items() if not all(_is_allocated(each, clock) for each in news)}
        # An object that replaces the last round's is new only if what it was made from may be.
        replaces = had_new_input and not carried.isdisjoint(news_by_cell)
        if not (moving or replaces or (count == 1 and news_by_cell)):
            break
        if count >= MAX_SUMMARY_ROUNDS:
            _give_up_on(it, news_by_cell)
            passed_over.update(news_by_cell)
        carried = carried if count > 1 else {cell for cell in news_by_cell if cell[1] is not ITEMS}
        had_new_input = any(key is not ITEMS for _, key in moving)
    return None


def _is_new_cell(obj: Obj, key: Hashable, count: int) -> bool:
    """Every round may store under an unknown key of its own, which stands for those of the later rounds too."""
    return not isinstance(obj, Scope) and count <= (MAX_SUMMARY_ROUNDS if isinstance(key, str) else 1)


def _give_up_on(it: Interpreter, cells: Iterable[Cell]) -> None:
    """What still changes after many rounds may hold anything from now on."""
    for obj, key in cells:
        value = obj.slots.get(key, MISSING)
        held = (each for each in within(it, _parts(value)) if not each.is_container or it.language.is_callback(each))
        is_object = any(isinstance(each, (Obj, Bound)) and type(each) is not Unknown for each in held)
        it.heap.write(
            obj, key, _widened(value, it.unknown("it keeps changing in a loop", doubtful=True, lost=is_object))
        )


def _news(old: Value, value: Value) -> list[Value]:
    known = {_kind(option) for option in _parts(old)}
    news = [option for option in _parts(value) if _kind(option) not in known]
    return [option for option in news if not isinstance(option, (Const, Text, Unknown))] if _ANYTHING in known else news


def _parts(value: Value) -> list[Value]:
    """The options of a value, or of a sequence's elements."""
    if type(value) is not Items:
        return list(options(value))
    return [
        *(option for each in value.all() for option in options(each)),
        *([] if value.rest is None else [_OPEN_ENDED]),
    ]


def _kind(value: Value) -> Hashable:
    if type(value) is Text:
        return repr(value)
    return (Unknown, value.truth) if type(value) is Unknown else value.identity()


def _is_allocated(value: Value, clock: int) -> bool:
    """Whether a value is new only because every round makes its own."""
    if isinstance(value, Obj):
        return value.born >= clock and type(value) is not Unknown
    return isinstance(value, (Bound, Native))


def _widened(value: Value, unknown: Unknown) -> Value:
    if type(value) is Items:
        return Items(value.known, value.rest and _widened(value.rest, unknown))
    return join([*(option for option in options(value) if not is_number(option)), unknown])
