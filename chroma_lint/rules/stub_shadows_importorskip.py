"""CHR101."""

from __future__ import annotations

from collections.abc import Iterator

from chroma_lint.results import Finding
from chroma_lint.rules.evidence import Evidence
from chroma_lint.rules.stubs import defeats, returns_the_stub

_REMEDY = "Skip when the module is a stub, or keep the stub to the tests that need it."
_REAL_LANE = " With the pytest plugin, --chroma-real runs these tests against the real chromadb."


def check(evidence: Evidence) -> Iterator[Finding]:
    for defeat in defeats(evidence, lambda each: each.outcome == "fooled" and returns_the_stub(each.guard)):
        stub, entry = f"this stub of {defeat.stub.name}{defeat.when}", defeat.outcomes[0].entry
        message = f"importorskip at {defeat.guards} returns {stub}, so {entry} runs against it instead of skipping"
        remedy = _REMEDY + _REAL_LANE * (defeat.stub.name.partition(".")[0] == "chromadb")
        yield defeat.finding("CHR101", message, remedy, "returns the stub")
