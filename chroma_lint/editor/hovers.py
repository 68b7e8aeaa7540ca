"""What the editor shows over a client."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from lsprotocol import types

from chroma_lint.editor.diagnostics import range_of
from chroma_lint.editor.snapshot import EditorSnapshot
from chroma_lint.report.outcome import Outcome
from chroma_lint.report.style import printable
from chroma_lint.results import WORLDS, Destination, SiteReport

_RUNS = {"flagged": "Tests, with {flag}", "bare": "Tests, started without it", "production": "Production"}


@dataclass(frozen=True)
class SiteHover:
    uri: str
    range: types.Range
    markdown: str

    def is_at(self, uri: str, position: types.Position) -> bool:
        return uri == self.uri and self.range.start <= position <= self.range.end


def hovers(outcome: Outcome, snapshot: EditorSnapshot) -> Iterator[SiteHover]:
    for site in outcome.sites:
        if buffer := snapshot.open_files.get(outcome.project.root / site.place.path):
            markdown = _markdown(site, outcome.project.settings.flags[0])
            yield SiteHover(buffer.uri, range_of(site.place, outcome, snapshot), markdown)


def _markdown(site: SiteReport, flag: str) -> str:
    lines = [f"**{site.verdict}**: {_escaped(site.reason)}", ""]
    for world in WORLDS:
        places = " or ".join(map(_destination, site.worlds.get(world, ()))) or "not reached"
        lines.append(
            f"- {_RUNS[world].format(flag=_code(flag))}: {places if world in site.worlds else 'not known yet'}"
        )
    return "\n".join(lines)


def _destination(destination: Destination) -> str:
    namespace = _code(f"{destination.tenant}/{destination.database}")
    if destination.kind in ("memory", "mock"):
        return f"{namespace} in {_escaped(destination.store)}"
    return f"{namespace} in {destination.kind} {_code(destination.store)}"


def _escaped(text: str) -> str:
    """The user's text stays text. An underscore within a word means nothing to Markdown."""
    return re.sub(r"[\\`*\[\]<>&~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text))


def _code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{printable(text)}{padding}{fence}"
