"""Programs in one language that the tests of another may start. They aren't followed, so their sites stay open."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache
from typing import Protocol

from chroma_lint.engine import ir
from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.searching import nodes_of_file
from chroma_lint.engine.values import Cause
from chroma_lint.proof.loads import LoadGraph
from chroma_lint.proof.records import Gap, Job
from chroma_lint.results import Place, Step

_PROSE = re.compile(r"(?<=\s)\.sh\b|(?<!\S)-\w, +(?=--)")
"""Text about `.sh` files, and an option's help such as `-m, --message`, are in no command line."""
_HOLE = "\0"
"""Stands for a part of a command line that isn't spelt there."""
_FILLED_IN = re.compile(r"\$\{?[\w@*]+\}?|\$\(|\{\w*\}|%s")
_RUNS_PYTHON = re.compile(r"(?i)python|pypy|(^|/)(py|uvx?|run|coverage|debugpy)$|\.sh$")
Line = tuple[Place, list[str]]
Words = dict[str, list[tuple[Place, str]]]
"""The words of some command lines, each with the strings that hold it."""


class Starting(Protocol):
    """How a language starts programs, and how its own are started."""

    def starts_processes(self, path: str) -> bool: ...

    def lines_of_runners(self) -> Iterable[tuple[Place, str]]:
        """The command lines that its tests' configuration runs."""

    def spellings(self, path: str) -> Iterable[tuple[str, ...]]:
        """The groups of words that start a file, such as `("-m", "app.seed")`. The last is the most telling."""


def beside_starters(jobs: Iterable[Job], loads: LoadGraph, tests: Starting) -> set[str]:
    """The files that may be loaded into a process of the tests which can start another."""
    by_process: dict[str, set[str]] = {}
    for job in jobs:
        by_process.setdefault(job.suite, set()).update(job.files, job.support)
    starts_processes = cache(tests.starts_processes)
    loaded = (loads.below(sorted(files)) for files in by_process.values())
    return {path for paths in loaded if any(map(starts_processes, paths)) for path in paths}


def gaps_behind_programs(
    codebase: Codebase,
    tests: Starting,
    loaded: Collection[str],
    programs: Starting,
    loads: LoadGraph,
    sites: list[Place],
    test_loading: Callable[[str], str | None],
) -> Iterator[Gap]:
    """`loaded` is what `beside_starters` gives. `loads` and `sites` are of the programs' language."""
    ways = [
        (path, way) for path in sorted(loads.above({site.path for site in sites})) for way in programs.spellings(path)
    ]
    sources = [_read(codebase, [line], [line]) for line in tests.lines_of_runners()]
    if ways:
        telling = {posixpath.basename(way[-1]) for _, way in ways} | {".sh"}
        likely = (path for path in sorted(loaded) if codebase.spells_any(path, telling))
        sources += [_read(codebase, _words_of(codebase, path, tests), lines_in(codebase, path)) for path in likely]
    for words, lines in sources:
        names = {word.rpartition("/")[2] for word in words}
        for path, way in (pair for pair in ways if pair[1][-1].rpartition("/")[2] in names):
            if (place := _find(way, words, lines)) is not None:
                below = loads.below([path])
                test = test_loading(place.path)
                when = f" when {test} runs" if test not in (None, place.path) else ""
                reason = f"{place.path} may start {path}{when}, and a child in another language isn't followed"
                behind = tuple(site for site in sites if site.path in below)
                yield Gap(Cause(reason, place), behind, place.path, (Step(place, f"{place.path} names {path}"),), False)


def _words_of(codebase: Codebase, path: str, tests: Starting) -> Iterator[tuple[Place, str]]:
    """A bare ending stands for any script only in a file that starts processes itself."""
    return (pair for pair in strings_in(codebase, path) if pair[1] != ".sh" or tests.starts_processes(path))


def _find(way: tuple[str, ...], words: Words, lines: Sequence[Line]) -> Place | None:
    """The last word has to follow the program, or may come from elsewhere in the file if a line has room for it."""
    last = way[-1]
    if len(way) == 1:
        return next((place for place, _ in _holding(last, words)), None)
    has_room = False
    for place, operands in _operands_of(way[0], lines):
        if any(_is_same(last, operand) for operand in operands):
            return place
        has_room = has_room or not operands or any(_HOLE in operand for operand in operands)
    # A plain word in the middle of a sentence is no operand.
    found = _holding(last, words) if has_room else ()
    return next((place for place, text in found if not last.isalnum() or _leads(last, text)), None)


def _operands_of(program: str, lines: Sequence[Line]) -> Iterator[Line]:
    """`-m` and `-c` stand for Python with that option."""
    for place, words in lines:
        for index in (index for index, word in enumerate(words) if _is_same(program, word)):
            before = [word for word in words[:index] if not word.startswith("-")]
            is_pythons = not before or _HOLE in before[0] + before[-1] or any(map(_RUNS_PYTHON.search, before))
            if is_pythons or not program.startswith("-"):
                after = [word for word in words[index + 1 :] if not word.startswith("-") and word != "run"]
                yield place, after[:1] if program == "-m" else after


def _is_same(wanted: str, word: str) -> bool:
    """A path may be spelt from another directory: `scripts/seed.py` and `seed.py` are the same word."""
    return f"/{wanted}".endswith(f"/{word}") or word.endswith(f"/{wanted}")


def _holding(wanted: str, words: Words) -> Iterator[tuple[Place, str]]:
    return (pair for word in words if _is_same(wanted, word) for pair in words[word])


def _leads(word: str, text: str) -> bool:
    """Whether only options, or the `run` of a package manager, come before it in the string."""
    return word in next((each for each in text.split() if not each.startswith("-") and each != "run"), "")


def _read(
    codebase: Codebase, strings: Iterable[tuple[Place, str]], texts: Iterable[tuple[Place, str]]
) -> tuple[Words, list[Line]]:
    """With the shell scripts that the strings name."""
    words: Words = {}
    pending, commands = list(strings), list(texts)
    for place, text in pending:  # which grows
        for word in _split(text):
            is_new_script = word.endswith(".sh") and word not in words
            words.setdefault(word, []).append((place, text))
            for path in sorted(path for path in codebase.files if path.endswith(word)) if is_new_script else ():
                pending.append((place, script := codebase.text_of(path)))
                commands += ((place, line) for line in script.replace("\\\n", " ").splitlines())
    return words, [(place, _split(_FILLED_IN.sub(_HOLE, text))) for place, text in commands]


def _split(text: str) -> list[str]:
    spelt = re.findall(rf"[\w@./{_HOLE}-]+", _PROSE.sub(" ", text))
    return list(filter(None, (re.sub(r"^(\.{0,2}/)+", "", word) for word in spelt)))


def strings_in(codebase: Codebase, path: str) -> Iterator[tuple[Place, str]]:
    for node in nodes_of_file(codebase, path):
        if isinstance(node, ir.Constant) and isinstance(node.value, str):
            yield Place(path, node.line), node.value


def lines_in(codebase: Codebase, path: str) -> Iterator[tuple[Place, str]]:
    """The strings, joined with those beside them in a call, a list, an object or a longer string."""
    joined: set[ir.Node] = set()

    def text_of(node: ir.Node) -> str:
        if isinstance(node, ir.Call):
            return _HOLE
        joined.add(node)
        if isinstance(node, ir.Constant):
            return node.value if isinstance(node.value, str) else ""
        if isinstance(node, (ir.Argument, ir.Entry)):
            return "" if isinstance(node.value, ir.Mapping) else text_of(node.value)
        if isinstance(node, ir.Template) or (isinstance(node, ir.Operation) and node.operator == "+"):
            parts = list(ir.children(node))
            return (" " if any(isinstance(each, ir.Sequence) for each in parts) else "").join(map(text_of, parts))
        return " ".join(map(text_of, ir.children(node))) if isinstance(node, (ir.Sequence, ir.Mapping)) else _HOLE

    for node in nodes_of_file(codebase, path):
        if node not in joined:
            text = " ".join(map(text_of, node.arguments)) if isinstance(node, ir.Call) else text_of(node)
            if text.strip(f"{_HOLE} "):
                yield Place(path, node.line), text
