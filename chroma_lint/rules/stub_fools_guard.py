"""CHR102."""

from __future__ import annotations

from collections.abc import Iterator

from chroma_lint.results import Finding
from chroma_lint.rules.evidence import Evidence
from chroma_lint.rules.stubs import defeats, returns_the_stub

_GUARDS = {"import": "the import", "sys.modules": "the look into sys.modules"}
_REMEDY = "Make the guard recognise the stub, or keep the stub to the tests that need it."


def check(evidence: Evidence) -> Iterator[Finding]:
    for defeat in defeats(
        evidence, lambda each: each.outcome in ("fooled", "crashes") and not returns_the_stub(each.guard)
    ):
        first = defeat.outcomes[0]
        guard = _GUARDS.get(first.guard.kind, first.guard.kind)
        effect = "raises ValueError on" if first.outcome == "crashes" else "finds"
        effect = f"can load {first.guard.through} because of" if first.guard.through else effect
        result = "the guarded tests break" if first.outcome == "crashes" else "the guarded tests run against it"
        stub = f"this stub of {defeat.stub.name}{defeat.when}"
        message = f"{guard} at {defeat.guards} {effect} {stub}, so {result} instead of skipping"
        yield defeat.finding("CHR102", message, _REMEDY, "meets the stub")
