"""The ways in which a project's test runners are started: by its scripts, by a configuration file, or plainly."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from chroma_lint.engine.codebase import Codebase
from chroma_lint.javascript.libraries.commands import Command, commands_in
from chroma_lint.javascript.semantics.resolution import Resolver
from chroma_lint.javascript.semantics.resolution.manifests import directories_above, inside

_SCRIPT = ("ts", "mts", "cts", "js", "mjs", "cjs")
DEFAULT_CONFIGS = {
    "vitest": [f"{name}.{end}" for name in ("vitest.workspace", "vitest.config", "vite.config") for end in _SCRIPT],
    "jest": [*(f"jest.config.{end}" for end in (*_SCRIPT, "json")), "package.json"],
    "playwright": [f"playwright.config.{end}" for end in _SCRIPT],
    "mocha": [*(f".mocharc.{end}" for end in ("cjs", "js", "mjs", "yaml", "yml", "jsonc", "json")), "package.json"],
    "node": [],
}
"""The files that each runner looks for by itself, best first."""

PACKAGES = {
    "vitest": "vitest",
    "jest": "jest",
    "@jest/globals": "jest",
    "ts-jest": "jest",
    "bun:test": "jest",
    "@playwright/test": "playwright",
    "playwright/test": "playwright",
    "mocha": "mocha",
    "node:test": "node",
}
"""The runner that an import or a dependency points to."""

_CONFIG = re.compile(
    r"(vitest|jest|playwright)([.-][\w.-]+)?[.-]config([.-][\w.-]+)?\.([cm]?[jt]s|json)|\.(mocha)rc\..+"
)


@dataclass(frozen=True, eq=False)
class Launch:
    runner: str
    directory: str
    """The working directory."""
    config: str | None
    command: Command

    def __str__(self) -> str:
        return self.config or self.runner


def configured_runner(path: str) -> str | None:
    """The runner whose configuration a file is, by its name."""
    match = _CONFIG.fullmatch(posixpath.basename(path))
    return match and (match[1] or match[5])


class Launches:
    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._manifests = codebase.shared(Resolver).manifests
        self._plain: dict[tuple[str, str], Launch] = {}

    @cached_property
    def deliberate(self) -> list[Launch]:
        """Those of the scripts, and one for each configuration file that no script uses."""
        found = dict(self._scripted)
        used = {launch.config for launch in found.values()}
        for path in self._codebase.project.files:
            runner = configured_runner(path)
            if runner is not None and path not in used:
                directory = posixpath.dirname(path)
                if path != self._default_config(runner, directory):
                    found[path] = Launch(runner, self._package_of(path), path, Command(runner))
                else:
                    found[path] = self._plain_in(runner, directory)
        return list(found.values())

    def plain(self, runner: str, path: str) -> Launch:
        """The runner as someone would start it for a test file, with no script and no option."""
        named = {
            launch.config
            for launch in self._scripted.values()
            if launch.config is not None and launch.directory != posixpath.dirname(launch.config)
        }
        for directory in directories_above(path):
            config = self._default_config(runner, directory)
            is_package = directory in self._manifests.packages
            if (config is not None and config not in named) or (is_package and runner in self.runners_in(directory)):
                return self._plain_in(runner, directory)
        return self._plain_in(runner, self._package_of(path))

    def runners_in(self, directory: str) -> list[str]:
        """The runners that a directory is set up for."""
        package = self._manifests.packages.get(directory)
        scripted = [launch.runner for launch in self._scripted.values() if launch.directory == directory]
        configured = [runner for runner in DEFAULT_CONFIGS if self._default_config(runner, directory)]
        declared = [runner for name, runner in PACKAGES.items() if package and name in package.dependencies]
        return list(dict.fromkeys([*scripted, *configured, *declared]))

    @cached_property
    def _scripted(self) -> dict[str, Launch]:
        launches = (self._launch(home, command) for home, command in self._commands())
        return {repr(launch): launch for launch in launches}

    def _commands(self) -> Iterator[tuple[str, Command]]:
        for package in self._manifests.packages.values():
            for line in package.scripts.values():
                found = commands_in(line, package.scripts)
                for script in re.findall(r"[\w./-]+\.sh\b", line):
                    if self._codebase.is_file(path := inside(package.directory, script)):
                        found += commands_in(self._codebase.content(path).decode(errors="replace"), package.scripts)
                yield from ((package.directory, command) for command in found if _runs_tests(command))

    def _launch(self, home: str, command: Command) -> Launch:
        runner, directory = command.program, inside(home, command.directory)
        directory = directory if self._codebase.is_directory(directory) else home
        for root in command.values("--root", "-r") if runner == "vitest" else ():
            directory = inside(directory, root)
        config = self._default_config(runner, directory)
        for named in command.values("--config", *(() if runner in ("mocha", "node") else ("-c",))):
            path = inside(directory, named)
            config = path if self._codebase.is_file(path) else self._default_config(runner, path) or config
        # The other runners' operands only pick among the files that the configuration names.
        operands = command.operands if runner in ("mocha", "node") else ()
        options = tuple(option for option in command.options if _MATTERS.fullmatch(option[0]))
        variables = {key: text for key, text in command.variables.items() if key not in self._codebase.settings.flags}
        if config == self._default_config(runner, directory) and not (operands or options or variables):
            return self._plain_in(runner, directory)
        return Launch(runner, directory, config, Command(runner, "", options, operands, variables))

    def _plain_in(self, runner: str, directory: str) -> Launch:
        launch = Launch(runner, directory, self._default_config(runner, directory), Command(runner))
        return self._plain.setdefault((runner, directory), launch)

    def _default_config(self, runner: str, directory: str) -> str | None:
        for name in DEFAULT_CONFIGS[runner]:
            path = inside(directory, name)
            if path not in self._codebase.files:
                continue
            if name == "package.json" and runner not in self._manifests.packages[directory].data:
                continue
            if not name.startswith("vite.") or self._manifests.is_declared("vitest", path) or self._says_test(path):
                return path
        return None

    def _says_test(self, path: str) -> bool:
        return re.search(rb"\btest\s*:|vitest", self._codebase.content(path)) is not None

    def _package_of(self, path: str) -> str:
        return next((package.directory for package in self._manifests.around(path)), "")


_MATTERS = re.compile(
    r"-r|--(require|import|file|spec|ignore|exclude|extension|recursive|env-file(-if-exists)?|mode"
    r"|setupFiles(AfterEnv)?|globalSetup|test-global-setup)"
)


def _runs_tests(command: Command) -> bool:
    if command.program == "node":
        return bool(command.values("--test"))
    return command.program != "playwright" or command.operands[:1] == ("test",)
