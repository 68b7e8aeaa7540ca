"""Operations that throw."""

from __future__ import annotations

from itertools import islice

from chroma_lint.engine.exceptions import LIBRARY_ERROR
from chroma_lint.engine.flow import Raised
from chroma_lint.engine.values import NARROWED, Choice, Value
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import is_nullish

_NEARBY_FRAMES = 3


def type_error(js: JavaScript, culprit: Value, reason: str) -> Value:
    if _is_one_of_several(js, culprit):
        raise Raised(js.error("TypeError", reason))
    return fail(js, "TypeError", reason)


def _is_one_of_several(js: JavaScript, value: Value) -> bool:
    """Whether this path was just split off for the value, beside one that has an object in its place."""
    if not js.it.heap.trail:
        return False
    choice, key, _ = js.it.heap.trail[-1]
    is_picked = key is NARROWED and choice.slots.get(key) is value
    return is_picked and type(choice) is Choice and not all(map(is_nullish, choice.options))


def fail(js: JavaScript, kind: str, reason: str) -> Value:
    """An operation that fails as far as the analysis can tell.

    Suites pass, so unless a `try` close by expects it, the failure is put down to the analysis, and the path goes on
    with an unknown value.
    """
    it = js.it
    if is_expected(js):
        raise Raised(js.error(kind, reason))
    it.may_raise(LIBRARY_ERROR)
    return it.unknown(reason, doubtful=True, lost=True)


def is_expected(js: JavaScript) -> bool:
    """Whether a `try` close by would catch a failure."""
    it = js.it
    handler = next((catcher for catcher in reversed(it.catchers) if any(each.body for each in catcher.clauses)), None)
    return handler is not None and (handler.frame is it.frame or handler.frame in islice(it.frames(), _NEARBY_FRAMES))
