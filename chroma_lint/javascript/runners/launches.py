"""The ways in which a project's test runners are started: by its scripts, by a configuration file, or plainly."""

from __future__ import annotations

import posixpath
import re
from dataclasses import dataclass
from functools import cached_property, partial

from chroma_lint.engine.codebase import Codebase
from chroma_lint.javascript.libraries.commands import (
    EVERY_VARIABLE,
    OTHER,
    Command,
    commands_of_script,
    with_shell_scripts,
)
from chroma_lint.javascript.semantics.resolution import Resolver
from chroma_lint.javascript.semantics.resolution.manifests import Package, directories_above, inside
from chroma_lint.system import machine

SCRIPT = "script"
"""Stands for the runner where Node runs a file as it is."""
_ENDINGS = ("ts", "mts", "cts", "js", "mjs", "cjs")
DEFAULT_CONFIGS = {
    "vitest": [f"{name}.{end}" for name in ("vitest.workspace", "vitest.config", "vite.config") for end in _ENDINGS],
    "jest": [*(f"jest.config.{end}" for end in (*_ENDINGS, "json")), "package.json"],
    "playwright": [f"playwright.config.{end}" for end in _ENDINGS],
    "mocha": [*(f".mocharc.{end}" for end in ("cjs", "js", "mjs", "yaml", "yml", "jsonc", "json")), "package.json"],
    "node": [],
    "bun": ["bunfig.toml"],
    SCRIPT: [],
}
"""The files that each runner looks for by itself, best first."""

PACKAGES = {
    "vitest": "vitest",
    "jest": "jest",
    "@jest/globals": "jest",
    "ts-jest": "jest",
    "bun:test": "bun",
    "@playwright/test": "playwright",
    "playwright/test": "playwright",
    "mocha": "mocha",
    "node:test": "node",
}
"""The runner that an import or a dependency points to."""

_NAMED_FOR_TESTS = re.compile(r"(?:^|^pre|^post|[:_-])(?:tests?|e2e|specs?)(?:$|[:_-])")
_CONFIG = re.compile(
    r"(vitest|jest|playwright)([.-][\w.-]+)?[.-]config([.-][\w.-]+)?\.([cm]?[jt]s|json)|\.(mocha)rc\..+"
    r"|(jest)[.-][\w.-]+\.json"
)


@dataclass(frozen=True, eq=False)
class Launch:
    runner: str
    directory: str
    """The working directory."""
    config: str | None
    command: Command
    doubt: str = ""
    """Why it may never happen, said of one of its files."""
    calls_exports: bool = False
    """Whatever loads the files may also call what they export."""

    def __str__(self) -> str:
        return self.config or self.runner


@dataclass(frozen=True)
class Start:
    """A command that is part of running the tests, and that starts no known runner."""

    directory: str
    command: Command
    script: str
    is_sure: bool
    """`npm test` runs it, or a script that also starts a runner does. Otherwise only the script's name says "test"."""


def text_at(codebase: Codebase, directory: str, path: str) -> str | None:
    found = machine.in_project(posixpath.join(machine.absolute(directory), path)) or ""
    return codebase.content(found).decode(errors="replace") if codebase.is_file(found) else None


def configured_runner(path: str) -> str | None:
    """The runner whose configuration a file is, by its name."""
    match = _CONFIG.fullmatch(posixpath.basename(path))
    return match and (match[1] or match[5] or match[6])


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
        commands = (
            (package.directory, command)
            for package in self._manifests.packages.values()
            for name in package.scripts
            for command in self._commands_of(package, name)
        )
        launches = (self._launch(home, command) for home, command in commands if _runs_tests(command))
        return {repr(launch): launch for launch in launches}

    @cached_property
    def starts(self) -> list[Start]:
        found: dict[str, Start] = {}
        for package in self._manifests.packages.values():
            for name in package.scripts:
                commands = self._commands_of(package, name)
                is_sure = name == "test" or (bool(_NAMED_FOR_TESTS.search(name)) and any(map(_runs_tests, commands)))
                for command in commands if is_sure or _NAMED_FOR_TESTS.search(name) else ():
                    directory = inside(package.directory, command.directory)
                    key = repr((directory, command))
                    if (
                        command.program in ("node", OTHER)
                        and not _runs_tests(command)
                        and (is_sure or key not in found)
                    ):
                        found[key] = Start(directory, command, name, is_sure)
        return list(found.values())

    @cached_property
    def other_starts(self) -> list[Start]:
        """What the other scripts have Node run."""
        return [
            Start(inside(package.directory, command.directory), command, name, is_sure=True)
            for package in self._manifests.packages.values()
            for name in package.scripts
            if not _NAMED_FOR_TESTS.search(name)
            for command in self._commands_of(package, name)
            if command.program == "node"
        ]

    def _commands_of(self, package: Package, script: str) -> list[Command]:
        """With those of the shell scripts that it starts."""
        commands = commands_of_script(script, package.scripts)
        return with_shell_scripts(commands, package.scripts, partial(text_at, self._codebase, package.directory))

    def _launch(self, home: str, command: Command) -> Launch:
        runner, directory = command.program, inside(home, command.directory)
        directory = directory if self._codebase.is_directory(directory) else home
        for root in command.values("--root", "-r") if runner == "vitest" else ():
            directory = inside(directory, root)
        config = self._default_config(runner, directory)
        for named in command.values("--config", "--workspace", *(() if runner in ("mocha", "node") else ("-c",))):
            path = inside(directory, named)
            config = path if self._codebase.is_file(path) else self._default_config(runner, path) or config
        # The other runners' operands only pick among the files that the configuration names.
        operands = command.operands if runner in ("mocha", "node") else ()
        operands = ("bench",) if runner == "vitest" and "bench" in command.operands[:1] else operands
        options = tuple(option for option in command.options if _MATTERS.fullmatch(option[0]))
        implied = self._implied_options(runner, directory)
        options = tuple(option for option in options if option not in implied)
        variables = {
            key: text
            for key, text in command.variables.items()
            if key not in (*self._codebase.settings.flags, EVERY_VARIABLE)
        }
        if config == self._default_config(runner, directory) and not (operands or options or variables):
            return self._plain_in(runner, directory)
        return Launch(runner, directory, config, Command(runner, "", (*implied, *options), operands, variables))

    def _plain_in(self, runner: str, directory: str) -> Launch:
        command = Command(runner, options=self._implied_options(runner, directory))
        launch = Launch(runner, directory, self._default_config(runner, directory), command)
        return self._plain.setdefault((runner, directory), launch)

    def _implied_options(self, runner: str, directory: str) -> tuple[tuple[str, str], ...]:
        """Create React App has no other way to start Jest than its own."""
        package = self._manifests.packages.get(directory)
        is_react_app = runner == "jest" and package is not None and "react-scripts" in package.dependencies
        is_configured = self._default_config(runner, directory) not in (None, inside(directory, "package.json"))
        return (("--preset", "react-scripts"),) if is_react_app and not is_configured else ()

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
        return "test" in (scan := self._codebase.scan(path)).names or "test" in scan.texts or scan.spells("vitest")

    def _package_of(self, path: str) -> str:
        return next((package.directory for package in self._manifests.around(path)), "")


_MATTERS = re.compile(
    r"-r|--(require|import|file|spec|ignore|exclude|extension|recursive|env-file(-if-exists)?|mode"
    r"|setupFiles(AfterEnv)?|global(Setup|Teardown)|test-global-setup|test(Match|Regex|PathIgnorePatterns|Environment)"
    r"|roots|rootDir|dir|preset|projects|env|environment|ui|preload|reporter|sequence\.concurrent"
    r"|retries|retry(\.count)?|repeat-each|rerun-each"
    r"|node-option|(reset|restore)Mocks|resetModules|automock|(no-|(experimental-)?test-)?isolat(e|ion)|poolOptions\.\w+\.single\w+)"
)


def _runs_tests(command: Command) -> bool:
    if command.program == "node":
        return bool(command.values("--test"))
    return command.program != OTHER and (command.program != "playwright" or command.operands[:1] == ("test",))
