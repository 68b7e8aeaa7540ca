"""What a program without a model may start because the project's own files tell it to."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from chroma_lint.engine.codebase import Codebase
from chroma_lint.javascript.libraries.commands import PACKAGE_MANAGERS, Command, commands_in, commands_of_script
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
_SERVES = "|dev|start|serve|preview|develop|offline"
_ANY_SOURCE = r"(src|app|pages|server|api|routes|functions|netlify|middleware|plugins)/.*|(server|middleware)\.\w+"
_SERVERS = "vite nuxt nuxi astro remix remix-serve react-router wrangler vercel netlify serverless sls mastra"
FRAMEWORKS = {
    "next": (_SERVES, r"(src/)?((app|pages)/.*|(middleware|proxy|instrumentation)\.\w+)|next\.config\.\w+"),
    "nest": (_SERVES, r"(apps/[^/]+/)?src/main\.\w+"),
    **dict.fromkeys(_SERVERS.split(), (_SERVES, _ANY_SOURCE)),
    "prisma": ("db|migrate", r"prisma/.*seed.*"),
    **dict.fromkeys(
        ("knex", "sequelize", "sequelize-cli", "typeorm", "migrate-mongo", "node-pg-migrate"),
        (".*", r"(.*/)?(migrations|seeds|seeders)/.*"),
    ),
}
"""The programs that find files by convention: the commands that run them, and their paths in the package."""
_WORD = re.compile(r"[\w@./:-]+")


def _recipes(makefile: str, words: Sequence[str]) -> Iterator[str]:
    """Of the targets among the words, or else the first, and of those that they need."""
    rules = {
        target: (needs.split(), recipe)
        for targets, needs, recipe in re.findall(r"(?m)^([\w][\w ./-]*):(?!=)(.*)\n((?:\t.*\n?)*)", makefile)
        for target in targets.split()
    }
    targets = [word for word in words if word in rules] or list(rules)[:1]
    for target in targets:  # which grows
        needs, recipe = rules[target]
        targets += [each for each in dict.fromkeys((*needs, *recipe.split())) if each in rules and each not in targets]
        yield from (line.lstrip("\t@-") for line in recipe.splitlines())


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
        """The files that a framework's command may load. Without a directory, it may start in any package."""
        homes = {each.directory for each in self._packages} if directory is None else {directory}
        found: list[str] = []
        for index, word in enumerate(words):
            operands = [each for each in words[index + 1 :] if not each.startswith("-")]
            commands, pattern = FRAMEWORKS.get(posixpath.basename(word), ("", ""))
            if pattern and re.fullmatch(commands, "".join(filter(str.isalpha, operands[:1]))):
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

    def scripts_of_tasks(self, words: Sequence[str], directory: str) -> Iterator[tuple[str, str]]:
        """What Node runs for the targets of `make`, or the scripts of other packages, that a line names.

        Each comes with the directory in which it starts.
        """
        lines: list[tuple[str, list[Command]]] = []
        if "make" in words and self._codebase.is_file(makefile := inside(directory, "Makefile")):
            recipes = _recipes(self._codebase.text_of(makefile), words)
            scripts = next((each.scripts for each in self._packages if each.directory == directory), {})
            lines += [(directory, commands_in(line, scripts)) for line in recipes]
        for package in () if _RUN_ANY_PACKAGES_SCRIPTS.isdisjoint(words) else self._packages:
            named = (name for name in package.scripts if name in words and package.directory != directory)
            lines += [
                (package.directory, commands_of_script(name, package.scripts)) for name in named if name != "build"
            ]
        for home, commands in lines:
            for each in (each for each in commands if each.program == "node" and not each.values("--test")):
                yield from ((script, inside(home, each.directory)) for script in each.operands[:1])

    def words_for(self, program: str, given: Collection[str]) -> Iterator[str]:
        """The words of all that it may run, among which are the scripts' paths. A `*` that it is given is any word."""
        files = self._by_program.get(program, ())
        texts = map(self._codebase.text_of, files)
        words = {word for text in texts for word in _WORD.findall(text)}
        yield from (*files, *sorted(words))
        names = set(given) if program in _RUN_ANY_PACKAGES_SCRIPTS else set()
        names |= set() if words.isdisjoint(_RUN_ANY_PACKAGES_SCRIPTS) else words
        for scripts in (package.scripts for package in self._packages):
            for name in (name for name in scripts if name in names or "*" in names):
                yield from (word for command in commands_of_script(name, scripts) for word in command.operands)
