"""The Python files that a program without a model may run because the project's own files tell it to."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from functools import cache, cached_property

from chroma_lint.engine.codebase import Codebase

_READERS = {
    "procfile": ("honcho", "foreman", "overmind", "heroku"),
    "package.json": ("npm", "npx", "yarn", "pnpm", "bun"),
    "tasks.py": ("invoke", "inv"),
    "dodo.py": ("doit",),
    "snakefile": ("snakemake",),
    **dict.fromkeys(
        ("dockerfile", "compose.yml", "compose.yaml", "docker-compose.yml", "docker-compose.yaml"),
        ("docker", "docker-compose", "podman"),
    ),
}
_NAMED_AFTER_READER = re.compile(r"\.?([\w-]+?)(?:file(?:\.\w+)?|\.(?:ini|cfg|conf|toml|ya?ml|json))|([\w-]+)")
"""As justfile, noxfile.py, tox.ini and dvc.yaml are. A file without a suffix may be a script itself."""
_DATA = (".ini", ".cfg", ".conf", ".toml", ".yaml", ".yml", ".json")
_TABLE = re.compile(r"^\[tool\.([\w-]+)([^]]*)\]((?:\n(?!\[).*)*)", re.M)
_TASK = re.compile(r"^([\w-]+)[\w.]* *= *(.*(?:\n[ \t].*)*)", re.M)
_SCRIPT = re.compile(r"(?<![\w./-])[\w./-]+\.(?:py|sh)\b")
_MODULE = re.compile(r"""(?:-m["',\s]+|^from |^import )([\w.]+)|\b([a-z_][\w.]*):[A-Za-z_]""", re.M)
_IS_TEST = re.compile(r"test[^/]*\.py|[^/]*_test\.py|conftest\.py")


class TaskFiles:
    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self.named_for = cache(self._named_for)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self._codebase.project.files:
            found.setdefault(posixpath.basename(path), []).append(path)
        return found

    @cached_property
    def by_program(self) -> dict[str, list[tuple[str, str | None]]]:
        """The files that each program reads, with the part that it reads if that isn't all."""
        found: dict[str, list[tuple[str, str | None]]] = {}
        for path in self._codebase.project.files:
            name = posixpath.basename(path).lower()
            match = _NAMED_AFTER_READER.fullmatch(name)
            for program in _READERS.get(name) or ([match[1] or match[2]] if match else []):
                found.setdefault(program, []).append((path, None))
            for tool, section, table in (
                _TABLE.findall(self._codebase.text_of(path)) if name == "pyproject.toml" else ()
            ):
                if section.endswith(("scripts", "tasks")) or ".tasks." in section:
                    tasks = _TASK.findall(table)  # `pdm run seed` starts what is called seed.
                    for program, text in [(tool.removesuffix("ipy"), table), *tasks]:
                        found.setdefault(program, []).append((path, text))
        return found

    @cached_property
    def task_runners(self) -> set[str]:
        """The programs whose files can't be mere data, as a `config.yaml` may be."""
        files = ((program, path, part) for program, read in self.by_program.items() for path, part in read)
        known = {"alembic", "dvc", "tox"}.union(*_READERS.values())
        return {program for program, path, part in files if program in known or part or not path.endswith(_DATA)}

    def _named_for(self, program: str) -> tuple[list[str], list[str]]:
        """The Python files and the dotted names in what a program reads, and in the shell scripts named there."""
        files, modules = list[str](), list[str]()
        pending = list(self.by_program.get(program.lower(), ()))
        for path, part in pending:  # which grows
            text = self._codebase.text_of(path) if part is None else part
            named = [file for word in dict.fromkeys(_SCRIPT.findall(text)) for file in self._ending_in(word)]
            pending += [(file, None) for file in named if file.endswith(".sh") and (file, None) not in pending]
            files += [file for file in (path, *named) if file.endswith(".py")]
            modules += [started or served for started, served in _MODULE.findall(text)]
            modules += self._codebase.scan(path).imports if path.endswith(".py") else ()
            if posixpath.basename(path) == "alembic.ini":
                files += self._migrations(posixpath.dirname(path))
        return list(dict.fromkeys(files)), list(dict.fromkeys(modules))

    def tests_below(self, word: str) -> list[str]:
        """What a test runner collects when it is given this directory, from wherever the word starts."""
        directory = f"/{posixpath.normpath(word).strip('./')}/"
        return [path for path in self._tests if directory in f"/{path}"]

    @cached_property
    def _tests(self) -> list[str]:
        return [path for path in self._codebase.sources("python") if _IS_TEST.fullmatch(posixpath.basename(path))]

    def _migrations(self, root: str) -> Iterator[str]:
        sources = self._codebase.sources("python")
        homes = tuple(path.removesuffix("env.py") for path in sources if path.endswith("/env.py"))
        return (path for path in sources if path.startswith(root) and path.startswith(homes))

    def _ending_in(self, word: str) -> list[str]:
        """A container may have the project in another directory, so the longest end that fits counts."""
        steps = [step for step in word.split("/") if step.strip(".")]
        for tail in ("/" + "/".join(steps[start:]) for start in range(len(steps))):
            if found := [path for path in self._by_name.get(steps[-1], ()) if f"/{path}".endswith(tail)]:
                return found
        return []
