"""Which skips count. One that depends on the machine is no isolation, so only the flag's, and plain ones, do."""

from __future__ import annotations

from collections.abc import Collection

from chroma_lint.engine import ir
from chroma_lint.engine.flow import Raised
from chroma_lint.engine.interpreter import Interpreter
from chroma_lint.engine.values import Marker, Origin, Value
from chroma_lint.proof.records import SkipPassed
from chroma_lint.proof.run import Run
from chroma_lint.results import Place
from chroma_lint.system.process import FLAG

SKIPPED = Marker("SKIPPED")


class Skips:
    def __init__(self, run: Run, passed: Collection[Place]) -> None:
        """`passed` holds the places that didn't skip with the flag on."""
        self._run, self._circumstances, self._passed = run, run.circumstances, passed

    def note_passed(self, it: Interpreter, *, unless: bool = False) -> None:
        if self._circumstances.world == "flagged" and not self._circumstances.any_environment and not unless:
            self._run.draft.events.append(SkipPassed(it.place()))

    def holds_where_chosen(self, it: Interpreter) -> bool:
        """Whether the flag's absence is what makes this place skip."""
        return self._circumstances.world == "bare" and it.place() in self._passed

    def holds(self, it: Interpreter, condition: Value) -> bool:
        truth = it.truth(condition)
        self.note_passed(it, unless=truth is not False)
        return bool(truth) and (_is_literal(it) or _is_flag(it.influence_on(condition)) or self.holds_where_chosen(it))

    def holds_now(self, it: Interpreter, condition: Value | None) -> bool:
        """For a call that skips the test or group around it, and may stand under an `if`."""
        frame = it.frame
        is_plain = frame.statement in (frame.function.node.body.statements() if frame.function else frame.top or ())
        return (condition is None or self.holds(it, condition)) and (is_plain or _is_flag(frame.influence))

    def skip_now(self, it: Interpreter, condition: Value | None) -> None:
        if self.holds_now(it, condition):
            raise Raised(SKIPPED)


def _is_flag(origin: Origin | None) -> bool:
    return origin is not None and origin.influence is FLAG


def _is_literal(it: Interpreter) -> bool:
    """Whether the running call is handed its condition as a literal: `skipIf(true)`, `{skip: "slow"}`."""
    node = it.frame.node
    given = [each.value for each in node.arguments] if isinstance(node, ir.Call) else []
    entries = [entry for each in given if isinstance(each, ir.Mapping) for entry in each.entries]
    conditions = [entry.value for entry in entries if getattr(entry.key, "value", None) == "skip"] or given[:1]
    return any(isinstance(each, ir.Constant) for each in conditions)
