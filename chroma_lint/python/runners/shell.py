"""Command lines, as far as is needed to find the Python programs that they start."""

from __future__ import annotations

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from chroma_lint.engine.containers import Seq
from chroma_lint.engine.spelling import spell
from chroma_lint.engine.values import Const, Value, options, string
from chroma_lint.python.semantics.language import Python
from chroma_lint.system import files

MAX_NESTED_SHELLS = 3
_SHELLS = ("sh", "bash", "zsh", "dash")
_LAUNCHERS = frozenset(
    {"uv", "poetry", "pipenv", "pdm", "hatch", "run", "env", "coverage", "nohup", "exec", "timeout", "time", "nice"}
    | {"export", "if", "then", "else", "do"}
)
_ASSIGNMENT = re.compile(r"(\w+)=(.*)", re.S)
_VARIABLE = re.compile(r"\$\{?(\w+)(?::?-([^}]*))?\}?")


@dataclass(frozen=True)
class Command:
    words: Sequence[Value]
    variables: dict[str, Value]
    directories: tuple[Value, ...]
    """Each `cd` before it."""


def commands_in(py: Python, line: Value) -> Iterator[Command]:
    """`line` is a list of words or a shell's text. Every command is taken to run, whatever decides that."""
    if isinstance(line, Seq):
        parsed = [[options(py.it.to_text(word))[0] for word in line.items.all()]]
    else:
        parsed = _parse(py, py.it.to_text(line))
    return _flatten(py, parsed, Command((), {}, ()), 0)


def _flatten(py: Python, parsed: list[list[Value]], outer: Command, depth: int) -> Iterator[Command]:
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
        elif (script := _shell_script(py, words)) is None:
            yield Command(words, variables, directories)
        elif depth < MAX_NESTED_SHELLS:
            yield from _flatten(py, _parse(py, script[0]), Command(script[1], variables, directories), depth + 1)


def _expand(word: Value, variables: dict[str, Value], arguments: Sequence[Value]) -> Sequence[Value]:
    text = string(word) or ""
    if text == "$@":
        return arguments
    if text[:1] == "$" and text[1:].isdigit():
        return arguments[int(text[1:]) - 1 : int(text[1:])]
    if "$" not in text:
        return [word]
    return [Const(_VARIABLE.sub(lambda m: spell(variables[m[1]]) if m[1] in variables else m[2] or m[0], text))]


def _shell_script(py: Python, words: Sequence[Value]) -> tuple[Value, Sequence[Value]] | None:
    """The text that a shell is asked to run, and its arguments."""
    program = posixpath.basename(spell(words[0]))
    if program in _SHELLS:
        switches = [spell(word) for word in words[1:] if spell(word).startswith("-")]
        words = words[1 + len(switches) :]
        if words and any(re.fullmatch(r"-\w*c", switch) for switch in switches):
            return words[0], words[2:]
    elif not program.endswith(".sh"):
        return None
    text = files.read(py.process, words[0]) if words else Const("")
    return Const(string(text) or ""), words[1:]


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
