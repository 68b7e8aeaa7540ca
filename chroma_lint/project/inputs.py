"""What a cached result depends on, and whether all of that is still the same."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any

from chroma_lint.project.tree import SOURCE_SUFFIXES, Project
from chroma_lint.project.unreadable import Unreadable

Answers = dict[str, dict[str, Any]]
_DOCUMENTS = (".md", ".mdx", ".rst", ".adoc", ".txt", ".log", ".csv", ".html", ".css", ".pdf", ".png", ".jpg", ".svg")


def is_document(path: str) -> bool:
    """Whether it only matters to code that asks for it. Other kinds of file may configure a runner by being there."""
    return path.endswith(_DOCUMENTS) and "requirements" not in path and "constraints" not in path


class Inputs:
    def __init__(self, project: Project) -> None:
        self._project = project

    def digest(self, paths: Iterable[str]) -> str:
        return _digest([(path, self._digest_of(path)) for path in paths])

    def surroundings(self, left_out: Collection[str] = (), more: object = None) -> str:
        """The settings, and which files there are."""
        project = self._project
        files = [path for path in project.files if path not in left_out and not is_document(path)]
        return _digest((str(project.root), project.settings, files, project.links, project.unlisted, more))

    def answers(self, sources: Iterable[str] | None = None) -> Answers:
        """All that the project has been asked so far. Of the source files, only these count."""
        project, kept = self._project, None if sources is None else set(sources)
        digests = project.digests.items()
        return {
            "digests": {
                path: d for path, d in digests if kept is None or path in kept or not path.endswith(SOURCE_SUFFIXES)
            },
            "ignored": dict(project.ignore_answers),
            "listed": {prefix: self._listing(prefix) for prefix in sorted(project.listed)},
        }

    def adopt(self, answers: Answers) -> None:
        """Takes in what another process was asked."""
        project = self._project
        for path, digest in answers["digests"].items():
            project.digests.setdefault(path, digest)
        project.ignore_answers.update(answers["ignored"])
        project.listed.update(answers["listed"])

    def still_hold(self, answers: Answers) -> bool:
        """It asks again, so that a result which is built from this one depends on the same."""
        self._project.listed.update(answers["listed"])
        return (
            all(self._listing(prefix) == digest for prefix, digest in answers["listed"].items())
            and all(self._digest_of(path) == digest for path, digest in answers["digests"].items())
            and all(self._project.is_ignored(path) == answer for path, answer in answers["ignored"].items())
        )

    def _digest_of(self, path: str) -> str:
        if path not in self._project.digests:
            with suppress(Unreadable):
                self._project.read(path)
        return self._project.digests[path]

    def _listing(self, prefix: str) -> str:
        if prefix not in self._listings:
            self._listings[prefix] = _digest(self._project.files_from(prefix))
        return self._listings[prefix]

    @cached_property
    def _listings(self) -> dict[str, str]:
        return {}


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode(errors="surrogatepass")).hexdigest()[:32]
