"""CHR106."""

from __future__ import annotations

from collections.abc import Iterator

from chroma_lint.results import Finding
from chroma_lint.rules.evidence import Evidence
from chroma_lint.rules.stubs import finding, receptions

_REMEDY = (
    "Install the stub inside `patch.dict(sys.modules, ...)`, around the imports or in the tests that need it. "
    "That also unloads the modules which got it."
)


def check(evidence: Evidence) -> Iterator[Finding]:
    for first, *others in receptions(evidence).values():
        stub, at = first.stub, first.trace[-1].place
        more = f" (and {len(others)} more {'file' if len(others) == 1 else 'files'})" if others else ""
        way = "from" if at.path == first.receiver else "through"
        expected = "the suite's own stub" if stub.replaces_shared else "the real module"
        effect = (
            f"the import fails, because the stub {first.failure}"
            if first.failure
            else f"its tests run against the stub, not {expected}"
        )
        message = (
            f"{stub.test_module} leaves this stub of {stub.name} behind, "
            f"and {first.receiver}{more} gets it {way} the import at {at}: {effect}"
        )
        rest = (each.trace[0]._replace(note=f"{each.receiver} gets it too") for each in others)
        yield finding(evidence, "CHR106", stub, message, _REMEDY, (*first.trace, *rest))
