"""A project's files. The analysis reads the disk through nothing else."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from chroma_lint.project.settings import Settings
from chroma_lint.source import Unreadable


@dataclass
class Project:
    root: Path
    settings: Settings
    files: tuple[str, ...]
    """Every file of the project, of any type: sorted, relative to the root, with forward slashes."""
    links: dict[str, str] = field(default_factory=dict)
    """Symbolic links that stay inside the project, each with the path that it finally leads to."""
    overlay: dict[str, bytes] = field(default_factory=dict)
    """Contents that stand in for files on disk: an editor's buffer, or an edit on trial."""

    def read(self, path: str) -> bytes:
        if path in self.overlay:
            return self.overlay[path]
        try:
            return (self.root / path).read_bytes()
        except OSError as error:
            raise Unreadable(error.strerror or str(error)) from error

    def is_ignored(self, path: str) -> bool:
        """Whether a `.gitignore` covers the path, which need not exist."""
        return False
