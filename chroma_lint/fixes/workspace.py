"""The project as the edits so far have left it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from chroma_lint.chroma.recipes import TEST_DATABASE
from chroma_lint.fixes.conventions import Conventions, numbered, texts_of
from chroma_lint.fixes.document import Document, open_document
from chroma_lint.fixes.proof import Destinations, Snapshot
from chroma_lint.project.tree import Project
from chroma_lint.results import Finding, Leak, SiteReport


@dataclass
class Workspace:
    project: Project
    snapshot: Snapshot
    conventions: Conventions
    production: Callable[[], Destinations]
    """Where production's clients went before any edit. It is costly to find out."""
    _documents: dict[str, Document] = field(default_factory=dict)

    def content(self, path: str) -> bytes:
        """Empty for a file that doesn't exist."""
        return self.project.read(path) if self.exists(path) else b""

    def exists(self, path: str) -> bool:
        return path in self._files

    def document(self, path: str) -> Document:
        """Always the same one, since an edit points at its nodes."""
        if path not in self._documents:
            self._documents[path] = open_document(path, self.content(path))
        return self._documents[path]

    def site_of(self, finding: Finding) -> SiteReport:
        return self.snapshot.sites[self.snapshot.keys[finding.place]]

    def notes_on_mocks(self, finding: Finding) -> tuple[str, ...]:
        """For a fix that adds a database to the site's arguments."""
        if all(each.kind != "mock" for each in self.site_of(finding).worlds["flagged"]):
            return ()
        return ("Some tests mock this client. Those that check its arguments must now expect a database.",)

    def spells(self, word: str, suffixes: tuple[str, ...]) -> bool:
        """Whether any file of those kinds has the word."""
        return any(word in text for text in texts_of(self.project, suffixes))

    @cached_property
    def test_database(self) -> str:
        """Under a name that production doesn't use."""
        taken = {each.database for opened in self.production().values() for each in opened}
        return next(name for name in numbered(TEST_DATABASE) if name not in taken)

    @cached_property
    def leaks(self) -> list[Leak]:
        return [leak for finding in self.snapshot.findings if finding.code == "CHR001" for leak in finding.leaks]

    @cached_property
    def _files(self) -> frozenset[str]:
        return frozenset(self.project.files)
