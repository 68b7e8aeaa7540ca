"""CHR103."""

from __future__ import annotations

from collections.abc import Iterator

from chroma_lint.results import Finding
from chroma_lint.rules.evidence import Evidence
from chroma_lint.rules.stubs import defeats

_REMEDY = (
    "Stub the module only where it is missing, or only for the tests that need it. "
    "If another run gives these tests the real package, add it to `allowed-stubs`."
)


def check(evidence: Evidence) -> Iterator[Finding]:
    for defeat in defeats(evidence, lambda each: each.outcome == "skips"):
        effect = f"the guard at {defeat.guards} skips {defeat.outcomes[0].entry} even where the package is installed"
        message = f"because of this stub of {defeat.stub.name}, {effect}"
        yield defeat.finding("CHR103", message, _REMEDY, "always skips")
