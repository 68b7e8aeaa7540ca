"""CHR901."""

from __future__ import annotations

from collections.abc import Iterator

from chroma_lint.proof.stub_events import Unfinished
from chroma_lint.results import Finding, Place
from chroma_lint.rules.evidence import Evidence
from chroma_lint.rules.stubs import events

DELETIONS = "deletions"
"""The subject of the finding that only a check which would otherwise pass has."""
_REMEDY = "Repair the file, or add it to `exclude` if no test runs it."
_FOR_DELETIONS = "Run the suite with the pytest plugin's guard, or accept this with `noqa` or a baseline."


def check(evidence: Evidence) -> Iterator[Finding]:
    for unread in evidence.unread:
        message = f"{unread.path} wasn't analysed, although {unread.why}: {unread.error.reason}"
        yield Finding("CHR901", Place(unread.path, unread.error.line), message, _REMEDY, unread.trace)
    for each in events(evidence, Unfinished):
        message = f"{each.entry} wasn't checked for stubs to its end: {each.reason}"
        yield Finding("CHR901", each.place, message, each.remedy)
    # Beside a finding at a client, the summary's line is enough.
    passes = all(each.verdict in ("proven", "unreached") for each in evidence.judgements)
    if passes and (paths := evidence.survey.dropped_with_deletions):
        others = f" and {len(paths) - 1} more" if len(paths) > 1 else ""
        message = f"{paths[0]}{others} may delete a store, but the steps ran out before the tests were followed"
        yield Finding("CHR901", Place(paths[0], 1), message, _FOR_DELETIONS, subject=DELETIONS)
