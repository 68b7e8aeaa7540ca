"""What a cached result depends on, and whether all of that is still the same."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any

from chroma_lint.project.tree import SOURCE_SUFFIXES, Project, Question
from chroma_lint.project.unreadable import Unreadable

Answers = dict[str, Any]
_DOCUMENTS = (".md", ".mdx", ".rst", ".adoc", ".txt", ".log", ".csv", ".html", ".css", ".pdf", ".png", ".jpg", ".svg")


def _is_document(path: str) -> bool:
    """Whether it only matters to code that asks for it. Other kinds of file may configure a runner by being there."""
    return path.endswith(_DOCUMENTS) and "requirements" not in path and "constraints" not in path


class Inputs:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._answers: dict[tuple[Question, str], str] = {}

    def digest(self, paths: Iterable[str]) -> str:
        return _digest([(path, self.digest_of(path)) for path in paths])

    def surroundings(self, left_out: Collection[str] = (), more: object = None) -> str:
        """The settings, and which files there are."""
        project = self._project
        files = [path for path in project.files if path not in left_out and not _is_document(path)]
        return _digest(
            (str(project.root), project.settings, files, project.links, project.unlisted, project.left_out, more)
        )

    def answers(self, sources: Iterable[str] | None = None) -> Answers:
        """All that the project has been asked so far. Of the source files, only these count."""
        project, kept = self._project, None if sources is None else set(sources)
        digests = project.digests.items()
        return {
            "digests": {
                path: d for path, d in digests if kept is None or path in kept or not path.endswith(SOURCE_SUFFIXES)
            },
            "ignored": dict(project.ignore_answers),
            "disk": [(*question, self._answer(*question)) for question in sorted(project.questions)],
        }

    def adopt(self, answers: Answers) -> None:
        """Takes in what another process was asked."""
        project = self._project
        for path, digest in answers["digests"].items():
            project.digests.setdefault(path, digest)
        project.ignore_answers.update(answers["ignored"])
        project.questions.update((question, path) for question, path, _ in answers["disk"])

    def still_hold(self, answers: Answers) -> bool:
        """If so, a result that is built from this one depends on the same."""
        holds = (
            all(self._answer(question, path) == answer for question, path, answer in answers["disk"])
            and all(self.digest_of(path) == digest for path, digest in answers["digests"].items())
            and all(self._project.is_ignored(path) == answer for path, answer in answers["ignored"].items())
        )
        if holds:
            self.adopt(answers)
        return holds

    def digest_of(self, path: str) -> str:
        if path not in self._project.digests:
            with suppress(Unreadable):
                self._project.read(path)
        return self._project.digests[path]

    def _answer(self, question: Question, path: str) -> str:
        if (question, path) not in self._answers:
            self._answers[question, path] = self._ask(question, path)
        return self._answers[question, path]

    def _ask(self, question: Question, path: str) -> str:
        project, directory = self._project, f"{path}/" if path else ""
        if project.files_from(path)[:1] == (path,):
            return self.digest_of(path) if question == "content" else "file"
        below = project.files_from(directory)
        if question == "names":
            return _digest(sorted({each.removeprefix(directory).partition("/")[0] for each in below}))
        return _digest(below) if question == "tree" else "directory" if below else "absent"


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode(errors="surrogatepass")).hexdigest()[:32]
