"""Programs in one language that the tests of another may start. They aren't followed, so their sites stay open."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Iterator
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
    sources = [_words_in(codebase, [line]) for line in tests.lines_of_runners()]
    if ways:
        telling = {posixpath.basename(way[-1]).encode() for _, way in ways} | {b".sh"}
        likely = (path for path in sorted(loaded) if any(word in codebase.content(path) for word in telling))
        sources += [_words_in(codebase, strings_in(codebase, path)) for path in likely]
    for words in sources:
        names = {word.rpartition("/")[2] for word in words}
        for path, way in (pair for pair in ways if pair[1][-1].rpartition("/")[2] in names):
            if (place := _find(way, words)) is not None:
                below = loads.below([path])
                test = test_loading(place.path)
                when = f" when {test} runs" if test not in (None, place.path) else ""
                reason = f"{place.path} may start {path}{when}, and a child in another language isn't followed"
                behind = tuple(site for site in sites if site.path in below)
                yield Gap(Cause(reason, place), behind, place.path, (Step(place, f"{place.path} names {path}"),), False)


def _find(way: tuple[str, ...], words: Words) -> Place | None:
    """A plain word in the middle of a sentence counts only if that also names the program."""
    if not all(any(_holding(wanted, words)) for wanted in way):
        return None
    last, programs = way[-1], {text for program in way[:-1] for _, text in _holding(program, words)}
    is_telling = len(way) == 1 or not last.isalnum()
    found = _holding(last, words)
    return next((place for place, text in found if is_telling or text in programs or _leads(last, text)), None)


def _holding(wanted: str, words: Words) -> Iterator[tuple[Place, str]]:
    """A path may be spelt from another directory: `scripts/seed.py` and `seed.py` are the same word."""
    fits = (word for word in words if f"/{wanted}".endswith(f"/{word}") or word.endswith(f"/{wanted}"))
    return (pair for word in fits for pair in words[word])


def _leads(word: str, text: str) -> bool:
    """Whether only options, or the `run` of a package manager, come before it in the string."""
    return word in next((each for each in text.split() if not each.startswith("-") and each != "run"), "")


def _words_in(codebase: Codebase, lines: Iterable[tuple[Place, str]]) -> Words:
    """With those of the shell scripts that the lines name."""
    words: Words = {}
    pending = list(lines)
    for place, text in pending:  # which grows
        for spelt in re.findall(r"[\w@./-]+", _PROSE.sub(" ", text)):
            if word := re.sub(r"^(\.{0,2}/)+", "", spelt):
                is_new_script = word.endswith(".sh") and word not in words
                words.setdefault(word, []).append((place, text))
                scripts = (path for path in codebase.files if path.endswith(word)) if is_new_script else ()
                pending += [(place, codebase.content(path).decode(errors="replace")) for path in sorted(scripts)]
    return words


def strings_in(codebase: Codebase, path: str) -> Iterator[tuple[Place, str]]:
    for node in nodes_of_file(codebase, path):
        if isinstance(node, ir.Constant) and isinstance(node.value, str):
            yield Place(path, node.line), node.value
