"""CHR103."""

from __future__ import annotations

from collections.abc import Iterator

from chroma_lint.proof.stub_events import GuardOutcome
from chroma_lint.results import Finding
from chroma_lint.rules.evidence import Evidence
from chroma_lint.rules.stubs import defeats, events

_REMEDY = "Stub the module only where it is missing, or give these tests a lane of their own with the real package."


def check(evidence: Evidence) -> Iterator[Finding]:
    passed = {each.guard for each in events(evidence, GuardOutcome) if each.outcome == "fooled"}
    for defeat in defeats(evidence, lambda each: each.outcome == "skips" and each.guard not in passed):
        effect = f"the tests behind {defeat.guards} never run, even with the package installed"
        message = f"because of this stub of {defeat.stub.name}, {effect}"
        yield defeat.finding("CHR103", message, _REMEDY, "always skips")
