"""What makes a finding the same one after lines have moved and the code has been reformatted."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass

from chroma_lint.report.sources import Sources
from chroma_lint.results import Finding

_FORMATTING = re.compile(r"""[\s'"`(),;\\]""")


@dataclass(frozen=True, order=True)
class Identity:
    path: str
    code: str
    scope: str = ""
    source: str = ""
    subject: str = ""

    @property
    def key(self) -> tuple[str, ...]:
        """Leaves out what a formatter may change."""
        return self.path, self.code, self.scope, _FORMATTING.sub("", self.source), self.subject


def digest_of(code: Iterable[str]) -> str:
    return hashlib.sha256(_FORMATTING.sub("", "".join(code)).encode(errors="replace")).hexdigest()


def identify(finding: Finding, sources: Sources, path: str) -> Identity:
    """`path` is the name under which the finding's file is to be known."""
    file = sources[finding.place.path]
    if finding.code == "CHR901":
        # A leak may be added anywhere in a file that isn't analysed, so any edit makes a new finding.
        return Identity(path, finding.code, source=f"sha256:{digest_of(file.lines)[:16]}")
    line, column = finding.place.line, finding.place.column
    return Identity(path, finding.code, file.scope(line, column), file.expression(line, column), finding.subject)
