"""Changes that an object may refuse. Suites pass, so a refusal only counts where it wouldn't fail the test."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from chroma_lint.engine.flow import fork
from chroma_lint.engine.values import MISSING, Cause, Obj, Value
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import FROZEN, SEALED, TRAITS, UNDEFINED, Namespace, Object, Traits

Change = Literal["assign", "define", "delete"]
REASON = "the object may refuse the change"


def may_refuse(js: JavaScript, target: Value, key: object, change: Change) -> bool:
    if not isinstance(target, Obj):
        return False
    slots = target.slots
    if type(target) is Namespace:
        return change != "define" or not js.modules.are_compiled
    if FROZEN in slots:
        return True
    if SEALED in slots and (change != "assign" or dict.get(slots, key, MISSING) is MISSING):
        return True
    if (
        change == "assign"
        and isinstance(target, Object)
        and type(target.proto) is Object
        and not dict.__contains__(slots, key)
    ):
        slots = next((each.slots for each in target.inherits_from() if dict.__contains__(each.slots, key)), {})
        if FROZEN in slots:
            return True
    traits = dict.get(slots, TRAITS)
    return type(traits) is Traits and key in (traits.fixed if change == "assign" else traits.permanent)


def goes_unnoticed(js: JavaScript, target: Value, change: Change) -> bool:
    """Something may catch the error, or there is none, as in a script that isn't strict."""
    if any(clause.catches is None for catcher in js.it.catchers for clause in catcher.clauses):
        return True
    is_rewritten = type(target) is Namespace and js.modules.are_compiled
    return change != "define" and not is_rewritten and not _is_strict(js)


def _is_strict(js: JavaScript) -> bool:
    """Whether the running code is known to be. That of an ES module is, which has no `this`."""
    return dict.get(js.it.frame.module.slots, "this") is UNDEFINED


def perhaps(js: JavaScript, make_change: Callable[[], object]) -> None:
    def accept() -> None:
        make_change()

    fork(js.it, [accept, lambda: js.it.may_raise(js.error("TypeError", REASON))], Cause(REASON, js.it.place()))
