"""Command lines, as npm scripts and child processes spell them."""

from __future__ import annotations

import posixpath
import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import partial
from itertools import pairwise

NODES = frozenset(
    {"node", "nodejs", "tsx", "ts-node", "ts-node-esm", "babel-node", "vite-node", "bun", "esno", "jiti", "nodemon"}
)
RUNNERS = frozenset({"vitest", "jest", "playwright", "mocha"})
PACKAGE_MANAGERS = frozenset({"npm", "pnpm", "yarn", "bun"})
OTHER = "other"
"""Any program that isn't known."""
UNSET, EVERY_VARIABLE = "\0", "*"
"""The value of a variable that a command removes, and the name under which it removes all."""
PRELOADS = ("--require", "-r", "--import", "--preload")
ENV_FILES = ("--env-file", "--env-file-if-exists")

_SPELLINGS = {"_mocha": "mocha", "ts-mocha": "mocha"}
_RUN_SCRIPTS = frozenset({"run-s", "run-p", "npm-run-all", "concurrently", "start-server-and-test", "start-test"})
"""Each of their operands is a script's name, or a line of its own."""
_RUN_NO_CODE = frozenset(
    {"eslint", "prettier", "biome", "oxlint", "standard", "xo", "tsc", "tsup", "esbuild", "swc", "babel", "ncc"}
    | {"echo", "cat", "chmod", "cp", "ls", "mkdir", "mv", "rimraf", "rm", "touch", "grep", "git"}
)
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_TAKES_VALUE = re.compile(
    r"-[cregjtuRCP]|--(config|require|import|file|spec|ignore|exclude|extension|env-file(-if-exists)?|root|rootDir|dir"
    r"|(experimental-)?loader|timeout|slow|reporter(-options?)?|ui|grep|jobs|project|mode|conditions|eval|tsconfig"
    r"|test(Match|Regex|PathIgnorePatterns|Environment)|roots|preset|projects|workspace|environment|env|preload|watch-path|node-option"
    r"|retries|retry(\.count)?|repeat-each|rerun-each"
    r"|setupFiles(AfterEnv)?|global(Setup|Teardown)|test-(reporter(-destination)?|name-pattern|concurrency|timeout|global-setup))"
)


@dataclass(frozen=True)
class Command:
    """One start of a program."""

    program: str
    """`node`, `bun` for its test runner, one of RUNNERS, or OTHER, whose operands are all the line's words."""
    directory: str = ""
    """Where it starts, relative to where the line does."""
    options: tuple[tuple[str, str], ...] = ()
    operands: tuple[str, ...] = ()
    variables: Mapping[str, str] = field(default_factory=dict)

    def values(self, *names: str) -> list[str]:
        return [value for name, value in self.options if name in names]


def commands_in(line: str, scripts: Mapping[str, str]) -> list[Command]:
    """What a shell line or script starts. `scripts` are those that `npm run` can name."""
    found: list[Command] = []
    directory, exported = "", dict[str, str]()
    for words in simple_commands(line):
        if words[0] == "cd" and len(words) > 1:
            directory = posixpath.join(directory, words[1])
        elif words[0] in ("export", "set"):
            exported.update(_assignments(words))
        elif words[0] == "unset":
            exported.update(dict.fromkeys(words[1:], UNSET))
        else:
            found += [_within(command, directory, exported) for command in _commands_of(words, scripts)]
    return found


def with_shell_scripts(
    commands: Sequence[Command], scripts: Mapping[str, str], read: Callable[[str], str | None]
) -> list[Command]:
    """Puts what each shell script starts in its place. `read` takes a path that is relative as the commands are."""
    found: list[Command] = []
    for command in commands:
        named = (word for word in command.operands if command.program == OTHER and word.endswith((".sh", ".bash")))
        path = posixpath.normpath(posixpath.join(command.directory, next(named, ".")))
        if not path.endswith("sh") or (text := read(path)) is None:
            found.append(command)
            continue
        inner = [_within(each, command.directory, command.variables) for each in commands_in(text, scripts)]
        found += with_shell_scripts(inner, scripts, partial(_read_once, read, path))
    return found


def _read_once(read: Callable[[str], str | None], reading: str, path: str) -> str | None:
    return None if path == reading else read(path)


def commands_of_script(name: str, scripts: Mapping[str, str], passed: Sequence[str] = ()) -> list[Command]:
    """What `npm run` starts for a name: its `pre` script, itself, and its `post` script."""
    lines = {f"pre{name}": "", name: shlex.join(passed), f"post{name}": ""}
    others = {key: line for key, line in scripts.items() if key not in lines}
    return [
        command
        for key, rest in lines.items()
        if key in scripts
        for command in commands_in(f"{scripts[key]} {rest}", others)
    ]


def _commands_of(words: Sequence[str], scripts: Mapping[str, str]) -> list[Command]:
    """Whatever comes before the program, such as `npx`, `cross-env` or `c8`, is taken to pass the rest on."""
    for index, word in enumerate(words):
        name, before = _program_name(word), words[:index]
        if name in _RUN_NO_CODE:
            return []
        if (inner := _started_by(name, words[index + 1 :], scripts)) is not None:
            files = tuple(("--env-file", file) for file in _dotenv_files(before))
            return [_within(command, "", _assignments(before), files) for command in inner]
    return [Command(OTHER, operands=tuple(words), variables=_assignments(words))]


def _started_by(name: str, rest: Sequence[str], scripts: Mapping[str, str]) -> list[Command] | None:
    """None for a word that names no known program."""
    script = next((each for each in rest if each not in ("run", "run-script") and each[:1] != "-"), "")
    if name == "bun" and "test" in rest[:1]:
        return [_parse("bun", rest[1:])]
    if name in PACKAGE_MANAGERS and script in scripts:
        return commands_of_script(script, scripts, [each for each in rest[rest.index(script) + 1 :] if each != "--"])
    if name in _RUN_SCRIPTS:
        return [command for each in rest if each[:1] != "-" for command in _scripts_or_line(each, scripts)]
    if name in ("sh", "bash") and "-c" in rest[:1]:
        return commands_in(" ".join(rest[1:2]), scripts)
    if name in ("react-scripts", "craco", "react-app-rewired"):
        return [_parse("jest", ["--preset", "react-scripts", *rest[1:]])] if "test" in rest[:1] else []
    if name in NODES and not any(_program_name(each) in RUNNERS for each in rest if "node_modules" in each):
        return [_parse("node", [each for each in rest if each not in ("run", "watch")])]
    return [_parse(name, rest)] if name in RUNNERS else None


def _scripts_or_line(word: str, scripts: Mapping[str, str]) -> list[Command]:
    pattern = re.sub(r"^(npm|pnpm|yarn):", "", word)
    named = [name for name in scripts if fnmatchcase(name, pattern)]
    if not named:
        return commands_in(word, scripts)
    return [command for name in named for command in commands_of_script(name, scripts)]


def _within(
    command: Command, directory: str, variables: Mapping[str, str], options: tuple[tuple[str, str], ...] = ()
) -> Command:
    inherited = _parse("node", variables.get("NODE_OPTIONS", "").split()).options
    return Command(
        command.program,
        posixpath.join(directory, command.directory),
        (*options, *inherited, *command.options),
        command.operands,
        {**variables, **command.variables},
    )


def simple_commands(text: str) -> Iterator[list[str]]:
    for line in text.replace("\\\n", " ").splitlines():
        lexer = shlex.shlex(line, posix=True, punctuation_chars=";&|")
        lexer.whitespace_split = True
        words: list[str] = []
        try:
            tokens = list(lexer)
        except ValueError:
            tokens = line.split()
        for token in (*tokens, ";"):
            if token.strip(";&|") or not token:
                words.append(token)
            elif words:
                yield words
                words = []


def _program_name(word: str) -> str:
    name = re.sub(r"(\.[cm]?js|\.exe|@[\w.]+)$", "", posixpath.basename(word))
    return _SPELLINGS.get(name, name) if "/" not in word or "node_modules" in word or name in NODES else ""


def _assignments(words: Sequence[str]) -> dict[str, str]:
    given = {match[1]: match[2] for match in map(_ASSIGNMENT.fullmatch, words) if match and "$" not in match[2]}
    of_env = [part for word in words for part in word.split("=")] if "env" in words else []
    removed = [name for option, name in pairwise(of_env) if option in ("-u", "--unset")]
    removed += [EVERY_VARIABLE] if {"-i", "--ignore-environment"} & set(of_env) else []
    return dict.fromkeys(removed, UNSET) | given


def preloads_in(node_options: str) -> list[str]:
    return _parse("node", node_options.split()).values(*PRELOADS)


def _dotenv_files(words: Sequence[str]) -> list[str]:
    if not {"dotenv", "dotenvx", "env-cmd"} & set(words):
        return []
    return [file for option, file in pairwise(words) if option in ("-e", "-f")] or [".env"]


def _parse(program: str, words: Sequence[str]) -> Command:
    options: list[tuple[str, str]] = []
    operands: list[str] = []
    pending = iter(words)
    for word in pending:
        # Node hands whatever follows its script to that script.
        is_for_script = program == "node" and bool(operands) and ("--test", "") not in options
        if is_for_script or not word.startswith("-"):
            operands.append(word)
            continue
        name, equals, value = word.partition("=")
        options.append((name, next(pending, "") if not equals and _TAKES_VALUE.fullmatch(name) else value))
    return Command(program, "", tuple(options), tuple(operands))
