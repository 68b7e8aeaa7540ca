"""Command lines, as far as is needed to find the Python programs that they start."""

from __future__ import annotations

import posixpath
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from chroma_lint.engine.containers import Seq
from chroma_lint.engine.spelling import spell
from chroma_lint.engine.values import MISSING, Const, Items, Text, Value, options, string
from chroma_lint.python.semantics.language import Python
from chroma_lint.system import files

MAX_CHOICES = 4
"""A further word of a command that has several possible values is unknown."""
_SHELLS = ("sh", "bash", "zsh", "dash", "source", ".")
_LAUNCHERS = frozenset(
    {"uv", "poetry", "pipenv", "pdm", "hatch", "run", "env", "coverage", "nohup", "exec", "timeout", "time", "nice"}
    | {"export", "if", "then", "else", "do"}
)
_ASSIGNMENT = re.compile(r"(\w+)=(.*)", re.S)
_RULE = re.compile(r"^([\w. -]+):(?!=)(.*)\n((?:\t.*\n?|\n)*)", re.M)
_MAKE_VARIABLE = re.compile(r"^(\w+) *[:?]?= *(.*)", re.M)
_VARIABLE = re.compile(r"\$\{?(\w+)(?::?-([^}]*))?\}?")


@dataclass(frozen=True)
class Command:
    words: Sequence[Value]
    variables: dict[str, Value]
    directories: tuple[Value, ...]
    """Where the line starts, and each `cd` before it."""


def for_each_line(py: Python, given: Value, action: Callable[[Value], None]) -> None:
    """Acts on each line that a value may be, on a path of its own. No word of a list is then a choice."""

    def settle(settled: list[Value], words: Sequence[Value], choices: int) -> None:
        index = next((index for index, word in enumerate(words) if len(options(word)) > 1), None)
        if index is None:
            action(Seq("list", Items((*settled, *(options(word)[0] for word in words)))))
        else:
            word = words[index] if choices < MAX_CHOICES else py.data(words[index])
            before = [*settled, *(options(each)[0] for each in words[:index])]
            py.it.for_each(word, lambda option: settle([*before, option], words[index + 1 :], choices + 1))

    def act(line: Value) -> None:
        if isinstance(line, Seq):
            settle([], [py.it.to_text(word) for word in line.items.all()], 0)
        else:
            py.it.for_each(py.it.to_text(line), action)

    py.it.for_each(given, act)


def commands_in(py: Python, line: Value, directories: Sequence[Value]) -> Iterator[Command]:
    """`line` is a list of words or a shell's text. Every command is taken to run, whatever decides that."""
    parsed = [list(line.items.known)] if isinstance(line, Seq) else _parse(py, line)
    return _flatten(py, parsed, Command((), {}, tuple(directories)), frozenset())


def _flatten(py: Python, parsed: list[list[Value]], outer: Command, running: frozenset[str]) -> Iterator[Command]:
    exported, directories = dict(outer.variables), outer.directories
    for spelt in parsed:
        variables = dict(exported)
        words = [each for word in spelt for each in _expand(word, variables, outer.words)]
        while words and (spell(words[0]) in _LAUNCHERS or re.match(r"--?\w|\w+=|\d+\w?$", spell(words[0]))):
            if assignment := _ASSIGNMENT.fullmatch(string(words[0]) or ""):
                variables[assignment[1]] = Const(assignment[2], py.it.origin())
            words = words[1:]
        if not words:
            exported = variables
        elif spell(words[0]) == "cd":
            directories += tuple(word for word in words[1:2] if not set("$`*") & set(spell(word)))
        elif (script := _shell_script(py, words, directories)) is None:
            yield Command(words, variables, directories)
        elif (text := spell(script[0])) not in running:
            yield from _flatten(py, _parse(py, script[0]), Command(script[1], variables, directories), running | {text})


def _expand(word: Value, variables: dict[str, Value], arguments: Sequence[Value]) -> Sequence[Value]:
    text = string(word) or ""
    if text == "$@":
        return arguments
    if text[:1] == "$" and text[1:].isdigit():
        return arguments[int(text[1:]) - 1 : int(text[1:])]
    if "$" not in text:
        return [word]
    return [Const(_VARIABLE.sub(lambda m: spell(variables[m[1]]) if m[1] in variables else m[2] or m[0], text))]


def _shell_script(
    py: Python, words: Sequence[Value], directories: Sequence[Value]
) -> tuple[Value, Sequence[Value]] | None:
    """The text that a shell is asked to run, and its arguments."""
    program = posixpath.basename(spell(words[0]))
    if program == "make":
        return _recipes(string(_read(py, Const("Makefile"), directories)) or "", [*map(spell, words[1:])]), ()
    if program in _SHELLS:
        switches = [spell(word) for word in words[1:] if spell(word).startswith("-")]
        words = words[1 + len(switches) :]
        if words and any(re.fullmatch(r"-\w*c", switch) for switch in switches):
            return words[0], words[2:]
    elif not program.endswith(".sh"):
        return None
    text = _read(py, words[0], directories) if words else MISSING
    return (text if isinstance(text, (Const, Text)) else py.data(text)), words[1:]


def _read(py: Python, path: Value, directories: Sequence[Value]) -> Value:
    for directory in reversed(directories):
        path = Const(posixpath.join(spell(directory), spell(path))) if string(path) and string(directory) else path
    return files.read(py.process, path)


def _recipes(makefile: str, goals: Sequence[str]) -> Value:
    """The commands that make runs for the goals and their prerequisites."""
    rules = {name: rule for rule in _RULE.finditer(makefile) for name in rule[1].split()}
    variables = dict(_MAKE_VARIABLE.findall(makefile))
    wanted = [goal for goal in goals if goal in rules] or [name for name in rules if name[0] != "."][:1]
    for name in wanted:
        wanted += [needed for needed in rules[name][2].split() if needed in rules and needed not in wanted]
    text = "".join(re.sub(r"(?m)^\t[@-]*", "", rules[name][3]) for name in reversed(wanted))
    return Const(re.sub(r"\$\((\w+)\)", lambda use: variables.get(use[1], ""), text))


def _parse(py: Python, text: Value) -> list[list[Value]]:
    spelt = re.sub(r"(?m)^\s*#.*|\\\n", " ", string(text) or spell(text))
    lexer = shlex.shlex(spelt, posix=True, punctuation_chars=";&|<>\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        tokens = list(lexer)
    except ValueError:
        tokens = re.findall(r"\S+|\n", spelt)
    parsed: list[list[Value]] = [[]]
    for previous, token in zip(["", *tokens], tokens, strict=False):
        if token and not token.strip(";&|\n"):
            parsed.append([])
        elif not any(each and not each.strip("<>&") and each.strip("&") for each in (previous, token)):
            parsed[-1].append(py.data(text) if "*" in token and string(text) is None else Const(token))
    return parsed
