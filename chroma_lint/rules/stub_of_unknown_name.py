"""CHR105."""

from __future__ import annotations

from collections.abc import Iterator

from chroma_lint.results import Finding
from chroma_lint.rules.evidence import Evidence
from chroma_lint.rules.stubs import defeats, is_allowed


def check(evidence: Evidence) -> Iterator[Finding]:
    for defeat in defeats(
        evidence, lambda each: each.outcome == "unsure" and not is_allowed(evidence, each.guard.name)
    ):
        guarded = f"{defeat.outcomes[0].guard.name}, which the guard at {defeat.guards} asks for"
        message = f"the name of this stub can't be worked out, and it may be {guarded}"
        yield defeat.finding("CHR105", message, "Spell out the names of the stubbed modules.", "may meet the stub")
