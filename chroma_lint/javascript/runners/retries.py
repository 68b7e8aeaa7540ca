"""A test that runs again, after a failure or as a repeat, and finds what its earlier attempts left behind."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

from chroma_lint.engine.containers import OTHERS
from chroma_lint.engine.exceptions import Clause, guarded
from chroma_lint.engine.flow import Raised, fork
from chroma_lint.engine.heap import Cell
from chroma_lint.engine.journal import BOOKKEEPING, EVERY_KEY, SharedSlots, journal
from chroma_lint.engine.values import MISSING, Cause, Const, Value, options
from chroma_lint.javascript.libraries.assertions import CATCHES_ASSERTIONS
from chroma_lint.javascript.libraries.settings import Setting
from chroma_lint.javascript.semantics.conversions import number
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import is_nullish, is_object
from chroma_lint.system import files

_MAX_ATTEMPTS = 8


class Reruns(NamedTuple):
    """How often a test may run after its first time. A number that isn't known is infinite."""

    retries: float = 0
    repeats: float = 0

    @property
    def attempts(self) -> float:
        return (self.retries + 1) * (self.repeats + 1)

    def with_(self, *others: Reruns) -> Reruns:
        """The most that any of them allows, whichever has the last word."""
        return Reruns(*map(max, zip(self, *others, strict=True)))


def count_in(*given: Setting, words: Iterable[str] = ()) -> float:
    """The highest that the options, or the words of a command line, may give."""
    values = [*(each for setting in given for each in options(setting.value)), *map(Const, words)]
    counts = [number(each.value) if type(each) is Const else math.inf for each in values]
    return max([0, *(count for count in counts if count == count)])


def _cause(js: JavaScript) -> Cause:
    return Cause("the runner may run the test again", js.it.place(), "Have the test undo what it changes.")


def run_fallibly(js: JavaScript, body: Callable[[], None]) -> None:
    """Also goes on, in doubt, from wherever an assertion or a library may fail."""
    it, certain, cause = js.it, list[Raised](), _cause(js)

    def attempt() -> None:
        try:
            body()
        except Raised as error:
            certain.append(error)

    def after_failure(_: Value) -> None:
        it.doubt = it.doubt or cause

    guarded(it, attempt, [Clause(CATCHES_ASSERTIONS, after_failure)])
    if certain:
        raise certain[0]


def run_attempts(js: JavaScript, attempt: Callable[[], None], reruns: Reruns, *, starts_afresh: bool) -> None:
    """For as long as an attempt changes what it reads. One that `starts_afresh` shares only files with the last."""
    it = js.it

    def go(done: int) -> None:
        position, cause = it.heap.mark(), _cause(js)
        with journal.page(carried_over=True):
            attempt()
            changed = (cell for cell, old in it.heap.before(position).items() if _has_changed(cell, old))
            matters = any(_is_read(js, cell) and (cell[0] is js.process.files or not starts_afresh) for cell in changed)
        if starts_afresh and done < reruns.attempts and files.left_changed(js.process):
            it.note_gap(cause, it.entry.targets)  # Its modules load anew, and may read those files.
        if not matters or done >= reruns.attempts:
            return
        if done >= _MAX_ATTEMPTS:
            it.note_gap(cause, it.entry.targets)
        elif done <= reruns.repeats < math.inf:
            go(done + 1)
        else:
            fork(it, [lambda: go(done + 1), lambda: None], cause)

    go(1)


def _has_changed(cell: Cell, old: Value) -> bool:
    """A singleton that may have been filled before is no news."""
    new = dict.get(cell[0].slots, cell[1], MISSING)
    filled = [each for each in options(old) if each is not MISSING and not is_nullish(each)]
    is_singleton = 0 < len(filled) < len(options(old)) and all(map(is_object, filled))
    is_same = {each.identity() for each in options(new)} == {each.identity() for each in options(old)}
    return not is_same and not is_singleton


def _is_read(js: JavaScript, cell: Cell) -> bool:
    obj, key = cell
    if obj is js.process.environment:  # The journal leaves out the variables that a test has set itself.
        return True
    slots = obj.slots
    if type(slots) is not SharedSlots or slots.maker.home == BOOKKEEPING or obj.is_open:
        return False
    return key is OTHERS or (slots, key) in journal.reads or (slots, EVERY_KEY) in journal.reads
