"""CHR901."""

from __future__ import annotations

from collections.abc import Iterator

from chroma_lint.results import Finding, Place
from chroma_lint.rules.evidence import Evidence

_REMEDY = "Repair the file, or add it to `exclude` if no test runs it."


def check(evidence: Evidence) -> Iterator[Finding]:
    for unread in evidence.unread:
        message = f"{unread.path} wasn't analysed, although {unread.why}: {unread.error.reason}"
        yield Finding("CHR901", Place(unread.path, unread.error.line), message, _REMEDY, unread.trace)
