"""What a check of one project has to tell."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path

from chroma_lint.project.config import shown
from chroma_lint.project.gitignore import repository_of
from chroma_lint.project.scope import Scope
from chroma_lint.project.tree import Project
from chroma_lint.report.baseline import Baseline
from chroma_lint.report.selection import Selection
from chroma_lint.report.sources import Sources
from chroma_lint.results import Analysis, Finding, SiteReport


@dataclass(frozen=True)
class Outcome:
    """Paths in findings and sites are relative to the project's root."""

    scope: Scope
    sources: Sources
    selection: Selection
    baseline: Baseline
    sites: tuple[SiteReport, ...]
    findings: tuple[Finding, ...]
    """The ones to report."""
    silenced: tuple[Finding, ...] = ()
    baselined: tuple[Finding, ...] = ()
    elsewhere: tuple[Finding, ...] = ()
    """The ones that would be reported if the paths covered them."""
    unsilenced: tuple[Finding, ...] = ()
    """The whole project's findings that no `noqa` covers, each at its own place: what a baseline is written from."""
    internal_errors: int = 0
    tests_checked: int = 0
    analysis: Analysis = field(default=Analysis((), ()), repr=False)
    """Of the whole project, whatever the paths."""

    @property
    def project(self) -> Project:
        return self.scope.project

    def shown(self, path: str) -> str:
        """Relative to the working directory."""
        return shown(self.project.root / path)

    def in_repository(self, path: str) -> str:
        """Relative to the top of the checkout, wherever the check was started."""
        top = repository_of(self.project.root) or Path(os.path.realpath(os.environ.get("GITHUB_WORKSPACE", ".")))
        if not self.project.root.is_relative_to(top):
            top = self.project.root
        return os.path.relpath(self.project.root / path, top).replace(os.sep, "/")
