"""How JavaScript starts programs in another language, and how its own are started from there."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from functools import cached_property

from chroma_lint.engine.codebase import Codebase
from chroma_lint.javascript.index.starters import may_start_processes
from chroma_lint.javascript.libraries.commands import OTHER, PACKAGE_MANAGERS, commands_of_script
from chroma_lint.javascript.runners.launches import Launches, configured_runner
from chroma_lint.javascript.semantics.resolution import Resolver
from chroma_lint.javascript.semantics.resolution.manifests import inside
from chroma_lint.proof.other_language import lines_in
from chroma_lint.results import Place


class JavaScriptStarting:
    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._resolver = codebase.shared(Resolver)

    def starts_processes(self, path: str) -> bool:
        return may_start_processes(self._codebase.scan(path))

    def lines_of_runners(self) -> Iterator[tuple[Place, str]]:
        for path in filter(lambda path: configured_runner(path) == "playwright", self._codebase.sources("javascript")):
            yield from lines_in(self._codebase, path)  # Those of its web servers are among them.
        for start in self._codebase.shared(Launches).starts:
            manifests = self._resolver.manifests.around(inside(start.directory, "package.json"))
            if start.command.program == OTHER and manifests:
                yield Place(inside(manifests[0].directory, "package.json"), 1), " ".join(start.command.operands)

    def spellings(self, path: str) -> Iterator[tuple[str, ...]]:
        yield from ((name,) for name in (path, *self._resolver.outputs_of(path)))
        yield "node", posixpath.splitext(path)[0]
        yield from ((manager, script) for script in self._scripts.get(path, ()) for manager in sorted(PACKAGE_MANAGERS))

    @cached_property
    def _scripts(self) -> dict[str, list[str]]:
        """For each file, the names of the npm scripts that start it."""
        found: dict[str, list[str]] = {}
        for package in self._resolver.manifests.packages.values():
            for name in package.scripts:
                for command in commands_of_script(name, package.scripts):
                    for script in command.operands[:1] if command.program == "node" else ():
                        file = self._resolver.named(script, inside(package.directory, command.directory))
                        found.setdefault(file.name, []).append(name)
        return found
