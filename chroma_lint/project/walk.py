"""Lists a project's files."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path

from chroma_lint.project.config import OWN_FILE, PYPROJECT, settings_file
from chroma_lint.project.foreign import VCS_DIRECTORIES, is_foreign, is_foreign_name
from chroma_lint.project.gitignore import GitIgnore
from chroma_lint.project.patterns import Patterns, lineage
from chroma_lint.project.settings import Settings
from chroma_lint.project.tree import SOURCE_SUFFIXES


@dataclass
class Listing:
    files: list[str] = field(default_factory=list)
    links: dict[str, str] = field(default_factory=dict)
    subprojects: list[str] = field(default_factory=list)
    unlisted: dict[str, str] = field(default_factory=dict)
    left_out: dict[str, bool] = field(default_factory=dict)


class Walker:
    def __init__(self, root: Path, settings: Settings) -> None:
        self.root = root
        self.gitignore = GitIgnore(root)
        self.excluded = exclusions(settings)
        self._followed: set[Path] = set()

    def walk(self) -> Listing:
        listing = Listing()
        pending = [("", False)]
        while pending:
            pending += self._list(*pending.pop(), listing)
        # A link to a file that was left out is the project's only way to that file.
        files = set(listing.files)
        for link, target in list(listing.links.items()):
            if target not in files and not os.path.isdir(self.root / target):
                del listing.links[link]
                listing.files.append(link)
        return listing

    def directory_left_out(self, directory: str) -> str | None:
        """The outermost directory on the way to this one that the walk doesn't enter."""
        ignored = False
        for path in lineage(directory):
            full = os.path.join(self.root, path)
            ignored = ignored or self.gitignore.matches(path, True)
            try:
                entries = os.listdir(full)
            except OSError:
                return None
            if self._leaves_out(path, True, ignored) or is_foreign(full, entries):
                return path
        return None

    def _list(self, directory: str, inside_ignored: bool, listing: Listing) -> list[tuple[str, bool]]:
        """Adds a directory's files, and returns its subdirectories, each with whether git ignores it."""
        full = os.path.join(self.root, directory)
        try:
            with os.scandir(full) as scan:
                entries = {entry.name: entry for entry in scan}
        except OSError as error:
            listing.unlisted[directory or "."] = error.strerror or str(error)
            return []
        if directory and is_foreign(full, entries):
            return []
        if directory and (OWN_FILE in entries or PYPROJECT in entries) and settings_file(Path(full)):
            listing.subprojects.append(directory)
            return []

        below = []
        for name, entry in sorted(entries.items()):
            path = f"{directory}/{name}" if directory else name
            is_link = entry.is_symlink()
            is_dir = os.path.isdir(entry.path) if is_link else entry.is_dir(follow_symlinks=False)
            ignored = inside_ignored or self.gitignore.matches(path, is_dir)
            if name in VCS_DIRECTORIES or self._leaves_out(path, is_dir, ignored):
                is_excluded = bool(self.excluded.decide(path, is_dir))
                listing.left_out.update({path: is_excluded} if _may_be_imported(entry, is_excluded) else {})
                continue
            if is_link and not self._follows(path, is_dir, listing):
                continue
            if is_dir:
                below.append((path, ignored))
            else:
                listing.files.append(path)
        return below

    def _leaves_out(self, path: str, is_dir: bool, ignored: bool) -> bool:
        if (is_dir and is_foreign_name(path.rpartition("/")[2])) or self.excluded.decide(path, is_dir):
            return True
        if not ignored:
            return False
        tracked = self.gitignore.tracked
        if tracked is None:
            # Where git can't answer for a repository, any file may be tracked: checking too much is the lesser fault.
            return not self.gitignore.in_repository
        return path not in tracked

    def _follows(self, link: str, is_dir: bool, listing: Listing) -> bool:
        """Whether the link stands for what it leads to. One that stays inside the project is only recorded."""
        target = Path(os.path.realpath(self.root / link))
        if not os.path.exists(target):
            return True  # Broken or a loop: reading it tells why, if it matters.
        if target.is_relative_to(self.root):
            listing.links[link] = "/".join(target.relative_to(self.root).parts)
            return False
        if not is_dir:
            return True
        if self.root.is_relative_to(target) or target in self._followed:
            return False
        self._followed.add(target)
        return True


def _may_be_imported(entry: os.DirEntry[str], is_excluded: bool) -> bool:
    if entry.name.startswith(".") or is_foreign_name(entry.name):
        return False
    if not os.path.isdir(entry.path):
        return entry.name.endswith(SOURCE_SUFFIXES)
    names = [each.name for each in Path(entry.path).glob("*")]
    return not is_foreign(entry.path, names) and (is_excluded or any(name.endswith(SOURCE_SUFFIXES) for name in names))


def exclusions(settings: Settings) -> Patterns:
    return Patterns(pattern[1:] if pattern.startswith("./") else pattern for pattern in settings.exclude)
