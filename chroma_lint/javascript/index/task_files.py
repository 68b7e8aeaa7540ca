"""What a program without a model may start because the project's own files tell it to."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.source import names
from chroma_lint.javascript.libraries.commands import PACKAGE_MANAGERS, commands_of_script
from chroma_lint.javascript.runners.looks import IN_TESTS, NAMED_AS_TEST
from chroma_lint.javascript.semantics.resolution import Resolver
from chroma_lint.javascript.semantics.resolution.manifests import inside

_READERS = {
    r"(gnu)?makefile|.*\.mk": ("make",),
    r"\.?justfile": ("just",),
    r"taskfile\.ya?ml": ("task",),
    r"procfile": ("foreman", "nf", "overmind", "heroku"),
    r"(docker-)?compose(\.\w+)?\.ya?ml|dockerfile": ("docker", "docker-compose", "podman"),
    r"ecosystem\.config\.c?js|pm2\.\w+": ("pm2",),
    r"deno\.jsonc?": ("deno",),
    r"gulpfile\.[cm]?[jt]s": ("gulp",),
    r"gruntfile\.c?js": ("grunt",),
    r"project\.json": ("nx",),
}
_RUN_ANY_PACKAGES_SCRIPTS = frozenset({*PACKAGE_MANAGERS, "turbo", "nx", "lerna"})
_SERVES = frozenset({"dev", "start", "serve", "preview", "develop", "offline"})
_ANY_SOURCE = r"(src|app|pages|server|api|routes|functions|netlify|middleware|plugins)/.*|(server|middleware)\.\w+"
FRAMEWORKS = {
    "next": r"(src/)?((app|pages)/.*|(middleware|proxy|instrumentation)\.\w+)|next\.config\.\w+",
    "nest": r"(apps/[^/]+/)?src/main\.\w+",
    **dict.fromkeys(
        names("vite nuxt nuxi astro remix remix-serve react-router wrangler vercel netlify serverless sls mastra"),
        _ANY_SOURCE,
    ),
}
"""The programs that find the files of a server by convention, with those files' paths in their package."""
_WORD = re.compile(r"[\w@./:-]+")


class TaskFiles:
    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._packages = codebase.shared(Resolver).manifests.packages.values()

    @cached_property
    def _by_program(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {program: [] for program in _RUN_ANY_PACKAGES_SCRIPTS}
        readers = re.compile("|".join(_READERS))
        for path in self._codebase.project.files:
            if readers.fullmatch(name := posixpath.basename(path).lower()):
                for program in next(each for pattern, each in _READERS.items() if re.fullmatch(pattern, name)):
                    found.setdefault(program, []).append(path)
        return found

    @property
    def programs(self) -> Collection[str]:
        return self._by_program.keys()

    def served_by(self, words: Sequence[str], directory: str | None) -> list[str]:
        """The files that a framework's server may load. Without a directory, it may start in any package."""
        homes = {each.directory for each in self._packages} if directory is None else {directory}
        found: list[str] = []
        for index, word in enumerate(words):
            operands = [each for each in words[index + 1 :] if not each.startswith("-")]
            is_serving = not _SERVES.isdisjoint(operands[:1]) or not any(each.isalpha() for each in operands[:1])
            if (pattern := FRAMEWORKS.get(posixpath.basename(word))) is not None and is_serving:
                homes |= {
                    inside(home, each)
                    for home in homes
                    for each in operands
                    if self._codebase.is_directory(inside(home, each))
                }
                starts = "|".join(re.escape(f"{home}/" if home else "") for home in homes)
                matches = re.compile(f"({starts})({pattern})").fullmatch
                found += (path for path in self._codebase.sources("javascript") if matches(path))
        return [path for path in found if not NAMED_AS_TEST.search(path) and not IN_TESTS.search(path)]

    def words_for(self, program: str, given: Collection[str]) -> Iterator[str]:
        """The words of all that it may run, among which are the scripts' paths. A `*` that it is given is any word."""
        files = self._by_program.get(program, ())
        texts = (self._codebase.content(path).decode(errors="replace") for path in files)
        words = {word for text in texts for word in _WORD.findall(text)}
        yield from (*files, *sorted(words))
        names = set(given) if program in _RUN_ANY_PACKAGES_SCRIPTS else set()
        names |= set() if words.isdisjoint(_RUN_ANY_PACKAGES_SCRIPTS) else words
        for scripts in (package.scripts for package in self._packages):
            for name in (name for name in scripts if name in names or "*" in names):
                yield from (word for command in commands_of_script(name, scripts) for word in command.operands)
