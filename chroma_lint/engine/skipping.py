"""The one way in which a call goes unfollowed.

Its result and all that it may write become unknown, with a cause that names the call. A verdict that hangs on such a
value has the function followed, and the test run again.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple

from chroma_lint.engine import ir
from chroma_lint.engine.effort import CUT_SHORT, OUT_OF_FUEL, OutOfFuel
from chroma_lint.engine.exceptions import may_raise_anything
from chroma_lint.engine.footprint import Footprint, Kind, Trait
from chroma_lint.engine.forgetting import Changes
from chroma_lint.engine.inspection import MUST_BE_FOLLOWED, Inspection, inspected
from chroma_lint.engine.journal import journal
from chroma_lint.engine.later_uses import behind, leave_behind, may_pass_on, may_run
from chroma_lint.engine.parameters import roots_of
from chroma_lint.engine.searching import nodes_among
from chroma_lint.engine.source import CONSTRUCTORS, WHOLE
from chroma_lint.engine.values import (
    Arguments,
    Cause,
    Function,
    Module,
    Unknown,
    Value,
)
from chroma_lint.engine.walking import footprint_of
from chroma_lint.results import Place

if TYPE_CHECKING:
    from chroma_lint.engine.interpreter import Interpreter

SMALL_FOOTPRINT = 24
"""Up to this size, following a call costs less than working out what it may do."""
SETTING_FOOTPRINT = 200
CHEAP_CALL = 50
TRIAL_STEPS = 400
LARGE_INSPECTION = 25
MAX_GUESSWORK = 5000
_CHANGES_PROCESS = Trait.ALTERS_PROCESS | Trait.LASTS


class PerhapsLoaded(NamedTuple):
    """The journal's note of a module that a skipped call may have loaded."""

    path: str


class PerhapsChanged(NamedTuple):
    """The same for one whose state it may then have changed. As a tuple, it mustn't equal the other."""

    path: str
    state: bool = True


@dataclass(frozen=True)
class Skip:
    function: ir.Function | None
    cause: Cause
    footprint: Footprint
    was_by_choice: bool
    """It could have been followed."""

    def follow_next_time(self, it: Interpreter) -> None:
        """Ends this try of the test. To take the result for a library's object costs more, and decides less."""
        if self.function in it.effort.needed or not self.was_by_choice or not it.entry.is_test:
            return
        it.effort.needed.add(self.function)
        it.entry.starts_over, it.fuel_limit = True, it.steps
        raise OutOfFuel


def try_to_skip(it: Interpreter, function: Function, arguments: Arguments) -> Value | None:
    """The call's result, or None if it has to be followed."""
    effort, node, spent = it.effort, function.node, it.steps - it.began
    _count_guesswork(it)
    if spent > it.budget.fuel and it.frame.caller is not None and not it.entry.is_on_trial:
        if it.entry.in_application and it.entry.is_test:
            raise OutOfFuel
        return None if _is_cheaper_to_follow(it, node) else give_up_for_fuel(it, function, arguments)
    if spent < it.budget.exact or node in effort.needed or node.is_generator or _is_cheaper_to_follow(it, node):
        return None
    footprint = footprint_of(it, function)
    if footprint.targets & it.wanted or footprint.traits & MUST_BE_FOLLOWED:
        return None
    # Settings are worked out once, on import or for a library's cache, and the flag may be among them.
    is_for_a_library = it.frame.module.is_model and not arguments.positional
    if (
        (not it.entry.is_test or is_for_a_library)
        and footprint.traits & Trait.READS_ENVIRONMENT
        and footprint.size <= SETTING_FOOTPRINT
    ):
        return None
    # A constructor decides what its object holds. What it calls may still be skipped.
    if _is_small(it, node, footprint) or node.name in CONSTRUCTORS or arguments.construct:
        return None
    with journal.only_looking():
        inspection = Inspection(it, footprint, roots_of(it, function, arguments))
        # Set-up often changes the environment, so there it matters when a module is first loaded.
        matters = inspection.matters() or (
            bool(inspection.late_modules or inspection.changed_modules) and not it.entry.is_test
        )
        if inspection.steps > LARGE_INSPECTION:
            effort.hard_to_inspect.add(node)
        if matters:
            it.steps += inspection.steps
            return None
        result = _skip(it, node, inspection, Cause(f"{node.name}() wasn't followed", it.place()), by_choice=True)
    if inspection.footprint.traits & Trait.STARTS_WORK:
        it.language.leave_running(_left_with_a_worker(function, arguments, result), None)
    return result


def _count_guesswork(it: Interpreter) -> None:
    """To go down every path that an unknown result allows may cost far more than to follow the call that gives it."""
    entry = it.entry
    last, entry.counted_up_to = entry.counted_up_to, it.steps
    if last is None or it.doubt is None or not it.tries_again or not entry.is_test:
        return
    if (skip := it.skipped.get(it.doubt)) is not None and skip.was_by_choice:
        entry.guesswork[it.doubt] += it.steps - last
        if entry.guesswork[it.doubt] > MAX_GUESSWORK:
            skip.follow_next_time(it)


def _left_with_a_worker(function: Function, arguments: Arguments, result: Value) -> list[Value]:
    return [function, result, arguments.receiver or result, *arguments.values()]


def steps_on_trial(it: Interpreter, function: Function) -> int:
    """For a call that is followed although it needn't be, or that would be given up although it may be short."""
    node = function.node
    if it.entry.is_on_trial or node.is_generator or it.frame.caller is None:
        return 0
    # If it were skipped, the test would go on through all that the error spares it.
    may_end_test = any(each.expects for each in it.catchers) and _raises(function)
    if node in it.effort.costly and not may_end_test:
        return 0
    if (spent := it.steps - it.began) > it.budget.fuel:
        return 0 if it.entry.in_application else TRIAL_STEPS
    if (
        node in it.effort.needed
        or it.budget.exact > it.budget.fuel
        or (spent < it.budget.exact and not it.entry.is_test)
    ):
        return 0
    footprint = footprint_of(it, function)
    if footprint.targets or footprint.traits & MUST_BE_FOLLOWED:
        return 0
    if spent < it.budget.exact:
        return it.budget.exact - spent + it.budget.loop // 2
    return TRIAL_STEPS if may_end_test or _is_small(it, node, footprint) else 0


def _raises(function: Function) -> bool:
    function.note_text()
    return _has_raise(function.node)


@lru_cache(maxsize=4096)
def _has_raise(function: ir.Function) -> bool:
    return any(type(node) is ir.Raise for node in nodes_among(function.body.statements()))


def _is_small(it: Interpreter, function: ir.Function, footprint: Footprint) -> bool:
    return footprint.size <= SMALL_FOOTPRINT and function not in it.effort.costly


def _is_cheaper_to_follow(it: Interpreter, function: ir.Function) -> bool:
    return function in it.effort.hard_to_inspect and function not in it.effort.costly


def give_up(it: Interpreter, function: Function, arguments: Arguments, why: str) -> Value:
    """Skips a call that can't be followed, and leaves open whatever it may reach."""
    module, cause = function.closure.module, Cause(f"{function.node.name}() {why}", it.place())
    footprint = footprint_of(it, function)
    with journal.only_looking():
        inspection = Inspection(it, footprint, roots_of(it, function, arguments))
        result = _give_up(it, inspection, cause, function.node, module)
    if inspection.footprint.traits & Trait.STARTS_WORK:
        it.language.leave_running(_left_with_a_worker(function, arguments, result), inspection.targets)
    return result


def give_up_for_fuel(it: Interpreter, function: Function, arguments: Arguments) -> Value:
    journal.notes.add(OUT_OF_FUEL)
    return give_up(it, function, arguments, "is given up after too many steps")


def give_up_loading(it: Interpreter, module: Module) -> Unknown:
    """The same for statements of a module, whose effects have been undone."""
    journal.notes.add(OUT_OF_FUEL)
    cause = Cause(f"loading {module.path} takes too many steps to follow", Place(module.path, 1))
    if it.language.is_test_code(module.path):
        # The tests and fixtures that the statements define are undone with them, and nothing asks for those by name.
        it.note_gap(cause, it.reach.at(module.path, 0))
    return _give_up(it, Inspection(it, it.reach.on_load(module.path), ()), cause, None, module)


def give_up_the_rest(it: Interpreter, code: Iterable[Value], cause: Cause) -> None:
    """For a test or a hook that was broken off. What follows may find whatever it would have left behind."""
    inspection = inspected(it, code)
    with journal.only_looking():
        result = _skip(it, None, inspection, cause, by_choice=False)
    if inspection.footprint.traits & Trait.LASTS:
        it.outside.forget_environment(result)


def _give_up(
    it: Interpreter, inspection: Inspection, cause: Cause, function: ir.Function | None, home: Module
) -> Unknown:
    inspection.finish()
    traits = inspection.footprint.traits
    targets = inspection.targets | it.reach.beyond_names(traits)
    # A test's patches may bear on any site that it gets to later.
    may_patch = traits & _CHANGES_PROCESS and it.language.is_test_code(home.path)
    it.note_gap(
        cause, targets | (it.entry.targets if may_patch or home.is_text or traits & Trait.LEADS_ANYWHERE else 0)
    )
    result = _skip(it, function, inspection, cause, by_choice=False)
    if traits & Trait.LASTS:
        it.outside.forget_environment(result)
    result.lost = bool(targets & it.wanted) or function is None
    return result


def may_matter(it: Interpreter, callees: Iterable[Value]) -> bool:
    """Whether any of them would be followed, if it were called with plain data."""
    with journal.only_looking():
        return Inspection(it, it.reach.footprint("", 0), [(callee, WHOLE) for callee in callees]).matters()


def _skip(
    it: Interpreter, function: ir.Function | None, inspection: Inspection, cause: Cause, *, by_choice: bool
) -> Unknown:
    result, footprint = Unknown(cause, doubtful=True), inspection.footprint
    _forget_for_good(it, inspection, result)
    it.load_order.note_skip(inspection.new_modules, cause)
    # A test is watched for the others when that matters, but a module's body never is.
    journal.notes.update(map(PerhapsLoaded, inspection.late_modules if it.entry.is_test else inspection.new_modules))
    for path in inspection.changed_modules:
        it.perhaps_loaded[path, cause] = partial(_forget_late, it, footprint, result)
        journal.notes.add(PerhapsChanged(path))
    it.language.hand_out(inspection.held_values(), result, overwrites=True)
    if footprint.has_any(Kind.LIBRARY):
        it.outside.may_rewrite((value for value, _ in inspection.roots), result)
    it.skipped[cause] = Skip(function, cause, footprint, by_choice)
    if footprint.traits & Trait.PAUSES:
        it.language.may_pause(cause)
    it.steps += inspection.steps
    journal.notes.add(CUT_SHORT)
    may_raise_anything(it, cause, result.leftovers)
    return result


def _forget_for_good(it: Interpreter, inspection: Inspection, result: Unknown) -> None:
    keepers = (each.keeper for each in inspection.objects if type(each) is Unknown and each.keeper is not None)
    libraries = (*inspection.footprint.names(Kind.LIBRARY), *keepers)
    with_libraries = list(filter(None, map(it.left_with_libraries.slots.get, libraries)))
    may_run([*inspection.objects, *with_libraries])
    changes = Changes.of(inspection)
    leftover = leave_behind(inspection, changes, result, behind(with_libraries))
    may_pass_on(inspection, leftover)
    it.language.leave_writing(leftover)
    for holder in libraries:
        it.heap.write(it.left_with_libraries, holder, result)


def _forget_late(it: Interpreter, footprint: Footprint, result: Unknown) -> None:
    """The skipped call may have loaded the module already, and changed what it holds."""
    with journal.only_looking():
        inspection = inspected(it, (), footprint)
        _forget_for_good(it, inspection, result)
        it.language.hand_out(inspection.held_values(), result)
    it.steps += inspection.steps
