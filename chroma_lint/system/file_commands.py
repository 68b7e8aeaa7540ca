"""What `rm`, `mv`, `cp`, `find`, `git` and their like do to the disk."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, takewhile

from chroma_lint.engine.narrowing import lift
from chroma_lint.engine.scan import Scan
from chroma_lint.engine.source import names
from chroma_lint.engine.spelling import spell
from chroma_lint.engine.strings import concatenate, through
from chroma_lint.engine.values import Cause, Const, Value, options, string
from chroma_lint.system import files, handed_files, links, machine, temporary
from chroma_lint.system.home import home
from chroma_lint.system.process import Process
from chroma_lint.system.removals import Removal, Spared, removal_of, remove

_OF_FILES, _OF_TREES = names("rm unlink shred"), names("rimraf mv trash trash-put")
_REMOVERS = _OF_FILES | _OF_TREES
_RECURSIVE = re.compile(r"-\w*[rR]|--recursive")
_FIND_SWITCHES = names("-delete -depth -print -print0 -o -or -a -and -mindepth -maxdepth -type -xdev")
_FIND_PATTERNS = names("-name -iname -path -ipath -wholename")
_FIND_RUNS = names("-exec -execdir -ok")
_REWRITERS = names("cp curl dd find git install jq mv patch perl rsync sed tar tee truncate unzip wget yq")
_REDIRECTION = re.compile(r"""(?<![=-])>>?\s*["']?([^\s;&|"'<>]+)""")
_PAIRS = ({"find", "delete"}, {"git", "clean"}, {"git", "stash"})


def spells_a_removal(scan: Scan, words: frozenset[str]) -> bool:
    """Whether a definition with these words, in a file with this scan, may hold a command that deletes or moves."""

    def is_in_a_string(word: str) -> bool:
        return word in scan.texts or scan.texts.holds(f"{word} ") or scan.texts.holds(f"/{word}")

    is_paired = any(pair <= words and all(map(scan.texts.holds, pair)) for pair in _PAIRS)
    return is_paired or any(map(is_in_a_string, words & _REMOVERS))


def spells_a_rewrite(scan: Scan) -> bool:
    """Whether a file may hold a command that changes a file of data."""
    redirected = (path for text in scan.texts.holding(">") for path in _REDIRECTION.findall(text))
    if any(map(handed_files.is_of_data, redirected)):
        return True
    words = {word for text in scan.texts for word in text.split()}
    return not words.isdisjoint(("cp", "mv", "sed", "tee")) and any(map(handed_files.is_of_data, words))


class FileCommands:
    """Those of one line. `in_shell` says whether a shell expands its words."""

    def __init__(self, process: Process) -> None:
        self._process, self._base, self._in_shell = process, process.directory, False
        self._previous: Sequence[Value] = ()

    def run(self, words: Sequence[Value], directories: Iterable[Value], *, in_shell: bool) -> None:
        """The command starts where the directories lead in turn."""
        self._start_in(directories, in_shell=in_shell)
        program, spelt = _program(words), [spell(word) for word in words]
        if program == "ln" and len(words) > 2:
            links.make(self._process, words[-1], words[-2])
        elif program in _REMOVERS:
            self._remove(words)
        elif program == "git":
            self._git(words[1:])
        elif program == "find":
            action = next((spelt[index + 1 :] for index, word in enumerate(spelt) if word in _FIND_RUNS), [])
            self._find(words[1:], ["rm"] if "-delete" in spelt else action)
        elif program == "xargs" and self._previous and _program(self._previous) == "find":
            self._find(self._previous[1:], next((spelt[at:] for at, word in enumerate(spelt) if word in _REMOVERS), []))
        if program in _REWRITERS and (program not in ("sed", "find", "git") or _changes_files(spelt)):
            self._rewrite(_operands(words[1:])[-1:] if program in ("cp", "mv") else _operands(words[1:]))
        self._previous = words

    def redirect(self, line: str, directories: Iterable[Value]) -> None:
        """For the files that a shell's line sends output to."""
        self._start_in(directories, in_shell=True)
        self._rewrite([Const(word) for word in _REDIRECTION.findall(line) if not word.startswith("/dev/")])

    def leave_to(self, words: Sequence[Value]) -> None:
        """A program without a model may change the temporary files that it is told of."""
        written = self._process.it.unknown("a child process may write it", doubtful=True)
        temporary.hand_out(self._process, words, written, overwrites=True)

    def _rewrite(self, words: Sequence[Value]) -> None:
        process = self._process
        for path in (path for word in words for path in map(string, options(self._resolve(word))) if path):
            written = process.it.unknown("a child process may write it", doubtful=True)
            temporary.hand_out(process, [Const(path)], written, overwrites=True, below=True)
            temporary.may_remove(process, temporary.paths_in(process, [Const(path)]), written.cause)
            inside = machine.in_project(path)
            if inside is not None and (process.codebase.is_file(inside) or handed_files.is_of_data(path)):
                files.write(process, Const(path), written)

    def _start_in(self, directories: Iterable[Value], *, in_shell: bool) -> None:
        self._base, self._in_shell = self._process.directory, in_shell
        for directory in directories:
            self._base = self._resolve(directory)

    def _resolve(self, word: Value) -> Value:
        it = self._process.it
        if self._in_shell and (spell(word) + "/").startswith("~/"):
            word = concatenate(it, [home(self._process), through(lambda text: text[1:], word)])
        return lift(it, machine.resolve, word, self._base)

    def _remove(self, words: Sequence[Value]) -> None:
        operands, is_move = _operands(words[1:]), _program(words) == "mv"
        recursive = _takes_trees([spell(word) for word in words])
        for word in operands[:-1] if is_move else operands:
            remove(self._process, self._resolve(word), recursive=recursive, is_pattern=self._in_shell, is_move=is_move)

    def _removals(self, roots: Sequence[Value], *, is_move: bool = False) -> Iterator[Removal]:
        """Of all below the roots, for the caller to narrow."""
        paths = (path for root in roots or [Const(".")] for path in options(self._resolve(root)))
        found = (removal_of(self._process, path, recursive=True, is_pattern=False, is_move=is_move) for path in paths)
        return (each for each in found if each is not None and "*" not in each.path)

    def _find(self, words: Sequence[Value], action: Sequence[str]) -> None:
        """`action` is the command that gets each match."""
        roots = list(takewhile(lambda word: not spell(word).startswith(("-", "(", "!")), words))
        tests = list(takewhile(lambda word: word not in _FIND_RUNS, map(spell, words[len(roots) :])))
        if not action or posixpath.basename(action[0]) not in _REMOVERS or "-empty" in tests:
            return
        takes_trees, pairs = _takes_trees(action), list(pairwise(tests))
        if ("-type", "d") in pairs and not takes_trees:
            return
        negated = {at + 1 for at, word in enumerate(tests) if word in ("!", "-not")}
        patterns = [pair for at, pair in enumerate(pairs) if pair[0] in _FIND_PATTERNS and at not in negated]
        is_plain = not negated and all(word in _FIND_SWITCHES | _FIND_PATTERNS for word in tests if word[:1] == "-")
        doubt = None if is_plain else Cause("it depends on what find's tests select", self._process.it.place())
        is_deep = ("-maxdepth", "1") not in pairs
        for whole in self._removals(roots, is_move=posixpath.basename(action[0]) == "mv"):
            for pattern in _patterns_below(whole.path, patterns, is_deep=is_deep):
                narrowed = replace(whole, path=pattern, is_pattern=True, is_deep=is_deep, doubt=whole.doubt or doubt)
                self._process.events.append(replace(narrowed, is_recursive=takes_trees and ("-type", "f") not in pairs))

    def _git(self, words: Sequence[Value]) -> None:
        while words and spell(words[0]) in ("-C", "-c") and len(words) > 1:
            self._base, words = self._resolve(words[1]) if spell(words[0]) == "-C" else self._base, words[2:]
        spelt = [spell(word) for word in words]
        letters = {letter for word in spelt if re.fullmatch(r"-[a-zA-Z]+", word) for letter in word}
        roots: Sequence[Value] = []
        spares: Spared
        if spelt[:1] == ["clean"] and "n" not in letters and "--dry-run" not in spelt:
            kept = {after for before, after in pairwise(spelt) if before == "-e"}
            roots = [word for word in _operands(words[1:]) if string(word) not in kept]
            spares = "nothing" if "x" in letters else "unignored" if "X" in letters else "ignored"
            if not roots and "d" not in letters:
                return
        elif spelt[:1] == ["stash"] and (letters & {"a", "u"} or {"--all", "--include-untracked"} & set(spelt)):
            spares = "nothing" if "a" in letters or "--all" in spelt else "ignored"
        else:
            return
        has_exceptions = "e" in letters or any(word.startswith("--exclude") for word in spelt)
        doubt = Cause("it depends on what git's patterns spare", self._process.it.place()) if has_exceptions else None
        for each in self._removals(roots, is_move=spelt[0] == "stash"):
            self._process.events.append(replace(each, spares=spares, doubt=each.doubt or doubt))
        taken = temporary.paths_in(self._process, map(self._resolve, roots or [Const(".")]))
        temporary.may_remove(self._process, taken, Cause("git may remove it", self._process.it.place()))


def _program(words: Sequence[Value]) -> str:
    return posixpath.basename(spell(words[0]))


def _operands(words: Sequence[Value]) -> list[Value]:
    return [word for word in words if spell(word)[:1] not in ("", "-")]


def _changes_files(command: Sequence[str]) -> bool:
    """For `sed`, `find` and `git`, which mostly read."""
    changing = ("-delete", *_FIND_RUNS, "--in-place", "checkout", "restore", "rm", "mv")
    return any(word in changing or (word.startswith("-i") and command[0].endswith("sed")) for word in command[1:])


def _takes_trees(command: Sequence[str]) -> bool:
    return posixpath.basename(command[0]) in _OF_TREES or any(map(_RECURSIVE.match, command[1:]))


def _patterns_below(root: str, tests: Sequence[tuple[str, str]], *, is_deep: bool) -> Iterator[str]:
    """For what fits any of find's tests of a name or a path. Without one, that is everything."""
    for test, pattern in tests or [("-path", "*")]:
        below = pattern.removeprefix("./") if test.endswith(("path", "wholename")) else pattern
        yield f"{root}/{below}"
        yield from [f"{root}/*/{below}"] if is_deep and below != "*" else []
        if posixpath.basename(root) == below.removeprefix("*/").removesuffix("/*").removesuffix("*"):
            yield f"{root}/*" if below.endswith("/*") else root
