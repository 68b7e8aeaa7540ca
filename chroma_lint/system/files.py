"""The disk as a run sees it: the project's files, what the run wrote, and a machine that isn't known."""

from __future__ import annotations

import re
from collections.abc import Hashable, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress

from chroma_lint.engine.containers import OTHERS
from chroma_lint.engine.effects import Sought
from chroma_lint.engine.exceptions import LIBRARY_ERROR
from chroma_lint.engine.joins import fresh, join, may_be_missing, or_else, present
from chroma_lint.engine.journal import journal
from chroma_lint.engine.narrowing import decide, doubt_of, either, lift
from chroma_lint.engine.spelling import spell
from chroma_lint.engine.strings import parts_of
from chroma_lint.engine.values import (
    FALSE,
    MISSING,
    TRUE,
    Cause,
    Const,
    Items,
    Marker,
    Origin,
    Unknown,
    Value,
    current,
    options,
    string,
)
from chroma_lint.engine.watching import SHARED_FILES
from chroma_lint.project.data_files import read_text
from chroma_lint.project.tree import Question
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.system import machine, temporary
from chroma_lint.system.ambient import AMBIENT
from chroma_lint.system.process import REMOVED, WHEN_MADE, Process, ReadCommitted

DIRECTORY = Marker("DIRECTORY")
_RESTRICTED = "%temp permissions"
_FILLED_UNSEEN = Marker("FILLED_UNSEEN")
"""The slot of the directories whose files are only partly known. It holds their paths, and an unknown."""
LISTED_NAME = "it is the name of a file on disk"
LISTED_PATH = "it is the path of a file on disk"
"""Of any depth."""
MAX_TEXT_BYTES = 300_000
_CONFIGURATION = re.compile(r"(\.(json|ya?ml|toml|ini|cfg|conf|env|properties)|/\.env[\w.]*|rc)$")
_PLACEHOLDER = re.compile(r"(?i)\.(git)?keep|\.gitignore|\.placeholder|readme(\.\w+)?")
"""A directory that holds only these is committed for the sake of what runs will put there."""
_SAYS_IT_IS_ABSENT = re.compile(r"(?i)no[nt][-_/]?exist|not[-_/]?(found|there|real)|no[-_/]such|missing|invalid|/fake")
_NO_MACHINE_HAS = re.compile(rf"(?i)/(?:[\w-]*(?:{_SAYS_IT_IS_ABSENT.pattern[4:]})|fake|does/not/|this/)")
"""It says so in its first directory, as /no/such/file does. In /data/missing_persons the word may mean more."""


def read(process: Process, path: Value) -> Value:
    """A file's text. It is, or includes, MISSING where the file may not exist."""
    return lift(process.it, lambda option: _read(process, option), process.resolve(path))


def _read(process: Process, path: Value) -> Value:
    known = string(path)
    if known is None:
        return join([MISSING, process.it.unknown("it is read from a file whose path isn't known")])
    journal.notes.update([Sought(SHARED_FILES)] if machine.in_project(known) is not None else ())
    with _looking_at(process, known):
        found = or_else(process.files.slots.get(known, MISSING), lambda: _on_disk(process, known))
        skipped = _by_skipped_calls(process, known)
    if REMOVED in options(found):
        found = lift(process.it, lambda option: MISSING if option is REMOVED else option, found)
    return found if skipped is None else join([found, fresh(present(skipped))], doubt_of(skipped))


def may_have_changed(process: Process, path: str) -> bool:
    """For a file of the project, which the caller reads in its own way if not."""
    _note_committed(path)
    return machine.absolute(path) in process.files.slots or OTHERS in process.files.slots


def _note_committed(path: str) -> None:
    journal.notes.update((Sought(SHARED_FILES), ReadCommitted(path)))


def forget_private_reads(process: Process) -> None:
    """A join reads what its paths wrote. A test's own directory only shares its number with those of others."""
    written = (cell for cell in journal.writes if cell[0] is process.files.slots)
    journal.reads.difference_update(cell for cell in written if process.is_in_a_tests_own_directory(_path_of(cell[1])))


def _path_of(key: Hashable) -> str:
    return str(key[-1] if isinstance(key, tuple) else key)


def left_changed(process: Process) -> list[str]:
    """The project's files that are no longer as they were committed. "" stands for any."""
    with journal.only_looking():
        slots = {key: value for key, value in process.files.slots.items() if value is not MISSING}
    paths = {key: inside for key in slots if type(key) is str and (inside := _committed(process, key))}
    changed = [
        inside
        for key, inside in paths.items()
        if {string(each) for each in options(slots[key]) if each is not MISSING} != {_text_of(process, inside)}
        or _text_of(process, inside) is None
    ]
    return [*changed, ""] if OTHERS in slots else changed


def _committed(process: Process, path: str) -> str | None:
    inside = machine.in_project(path)
    return process.codebase.follow(inside) if inside and process.codebase.is_file(inside) else None


def _text_of(process: Process, path: str) -> str | None:
    with suppress(Unreadable):
        if len(content := process.codebase.project.read(path)) <= MAX_TEXT_BYTES:
            return read_text(content)
    return None


def size(process: Process, path: Value) -> Value:
    """In bytes. That of a file which the run or the project supplies is fixed, even where it isn't known."""

    def of_file(path: Value) -> Value:
        known, content = string(path) or "", _read(process, path)
        is_private = temporary.root_of(known) and temporary.written_unseen(process, known) is None
        if is_private and (text := string(content)) is not None and text.isascii():
            return Const(len(text))
        is_fixed = not may_be_missing(content) or machine.is_fresh(path)
        return process.it.unknown("it is the size of a file", doubtful=is_fixed)

    return lift(process.it, of_file, process.resolve(path))


def _by_skipped_calls(process: Process, path: str) -> Value | None:
    """What they may have written there. None can write into a directory that is made after it."""
    if (unseen := _in_unseen_tree(process, path)) is not None and path not in process.files.slots:
        return unseen
    written, root = process.files.slots.get(OTHERS), temporary.root_of(path)
    is_older = root and process.files.slots.get(root.removeprefix(machine.TEMP) + WHEN_MADE) is written
    return None if is_older else written


def fill_unseen(process: Process, directory: Value, content: Unknown) -> None:
    """Any file below it that isn't written afterwards may exist, and hold this."""
    earlier = present(process.files.slots.get(_FILLED_UNSEEN, content))
    process.it.heap.write(process.files, _FILLED_UNSEEN, join([earlier, content, process.resolve(directory)]))


def _in_unseen_tree(process: Process, path: str) -> Value | None:
    if not dict.__contains__(process.files.slots, _FILLED_UNSEEN):
        return None
    held = options(process.files.slots[_FILLED_UNSEEN])
    is_inside = any(f"{path}/".startswith(f"{each}/") for each in map(string, held) if each)
    return next((each for each in held if isinstance(each, Unknown)), None) if is_inside else None


def _looking_at(process: Process, path: str) -> AbstractContextManager[None]:
    if process.is_in_a_tests_own_directory(path):
        return journal.only_looking()
    journal.notes.update([Sought(SHARED_FILES)] if temporary.root_of(path) else ())
    return nullcontext()


def ask_project(process: Process, question: Question, path: str) -> str | None:
    """The path within the project, if it lies there. A cached result then depends on the answer."""
    inside = machine.in_project(path)
    if inside is not None:
        process.codebase.project.questions.add((question, process.codebase.follow(inside)))
    return inside


def _on_disk(process: Process, path: str) -> Value:
    ask_project(process, "content", path)
    if (inside := _committed(process, path)) is not None:
        _note_committed(inside)
        if (text := _text_of(process, inside)) is not None:
            return Const(text, Origin(inside, 1, f"the file {inside}"))
        return process.it.unknown(f"{inside} can't be read as text", doubtful=True)
    if (unseen := temporary.written_unseen(process, path)) is not None:
        return join([MISSING, fresh(unseen)])
    if not _CONFIGURATION.search(path):
        return join([MISSING, process.it.unknown(f"it is read from {machine.describe(path)}")])
    if machine.is_fresh(Const(path)):
        return MISSING
    # Like an environment variable, a configuration file that isn't committed may be absent or hold anything.
    process.read_ambient = True
    if not process.circumstances.any_environment:
        return MISSING
    remedy = "Commit the file, or set the value in the suite."
    cause = Cause(f"{machine.describe(path)} isn't in the project and may hold anything", process.it.place(), remedy)
    return join([MISSING, Unknown(cause, doubtful=True)], cause)


def write(process: Process, path: Value, content: Value) -> None:
    """Writing DIRECTORY makes one."""

    if dict.get(process.files.slots, _RESTRICTED) is not None:
        process.it.may_raise(LIBRARY_ERROR)

    def store(option: Value) -> None:
        if (known := string(option)) is not None:
            process.it.heap.write(process.files, known, content)
        else:
            temporary.hand_out(process, [option], process.it.unknown("it is written to a path that isn't known"))
            for part in parts_of(option) if not machine.is_fresh(option) else ():
                if isinstance(part, Unknown) and part.cause in process.it.skipped:
                    process.it.outside.forget_files(Unknown(part.cause, doubtful=True))

    process.it.for_each(process.resolve(path), store)


def take_over(process: Process, left: Mapping[Hashable, Value]) -> None:
    """The files as a child process, which started with the same, has left them. Its own temporary ones don't count."""
    own = dict(dict.items(process.files.slots))
    for key in {**own, **left}:
        is_a_file = key is OTHERS or type(key) is tuple or str(key).startswith("/")
        is_its_own = (
            int((machine.fresh_name_in(_path_of(key)) or "0").removeprefix("%temp")) > process.replays.fresh_names
        )
        if is_a_file and not is_its_own and left.get(key, MISSING) is not own.get(key, MISSING):
            process.it.heap.write(process.files, key, left.get(key, MISSING))


def restrict(process: Process) -> None:
    """A test has changed some permission, so that from now on even a write to a temporary directory may fail."""
    process.it.heap.write(process.files, _RESTRICTED, TRUE)


def erase(process: Process, path: str, *, recursive: bool) -> None:
    """From now on the file is absent, or with `recursive` all that lies below the path."""
    with _looking_at(process, path):
        below = [name for name in process.files.slots if recursive and str(name).startswith(f"{path}/")]
    for name in (path, *below):
        process.it.heap.write(process.files, name, MISSING)
    if (inside := machine.in_project(path)) is not None:
        inner = process.codebase.project.files_from(f"{inside}/" if inside else "") if recursive else ()
        for name in filter(process.codebase.is_file, (inside, *inner)):
            process.it.heap.write(process.files, machine.absolute(name), REMOVED)


def exists(process: Process, path: Value, *, directory: bool | None = None, sees_all_writes: bool = False) -> Value:
    """`directory` asks for a directory, or for a file; None takes either.

    `sees_all_writes`: the language tells `temporary.hand_out` of each path that it gives to unfollowed code.
    """

    def ask(option: Value) -> Value:
        with _looking_at(process, spell(option)):
            return _exists(process, option, directory, sees_all_writes)

    return lift(process.it, ask, process.resolve(path))


def _exists(process: Process, path: Value, directory: bool | None, sees_all_writes: bool) -> Value:
    known = string(path)
    if known is None:
        return either(path)
    inside = ask_project(process, "kind", known)
    written = process.files.slots.get(known, MISSING)
    if (committed := _committed(process, known)) is not None and not directory:
        _note_committed(committed)
    if REMOVED in options(written):
        return FALSE if current(written) is REMOVED or directory else either(written)
    if not may_be_missing(written):
        return TRUE if directory in (None, written is DIRECTORY) else FALSE
    if inside is not None and (process.codebase.is_file(inside) or process.codebase.is_directory(inside)):
        return TRUE if directory in (None, process.codebase.is_directory(inside)) else FALSE
    if (skipped := _by_skipped_calls(process, known)) is not None or written is not MISSING:
        return either(skipped or written)
    if (root := temporary.root_of(known)) is not None:
        if below := temporary.names_in(process, known):
            return decide(directory is not False if any(below.values()) else None)
        if (unseen := temporary.written_unseen(process, known)) is not None:
            return either(unseen)
        is_sure = (sees_all_writes and temporary.is_private(process, root)) or _CONFIGURATION.search(known)
        return FALSE if is_sure else _probably_absent(process, known)
    if _CONFIGURATION.search(known) and not directory:
        found = _on_disk(process, known)
        return _absent_here(process) if found is MISSING else either(found)
    if not _is_made_up(process, path, known):
        return either()
    return _absent_here(process) if _NO_MACHINE_HAS.match(known) else _probably_absent(process, known)


def _absent_here(process: Process) -> Value:
    """False, but no reason for a test to be skipped on every machine."""
    return Const(False, process.it.origin()._replace(influence=AMBIENT))


def _probably_absent(process: Process, path: str) -> Value:
    """Either answer, but what hangs on the file being there is no violation."""
    answer = either()
    cause = Cause(f"that takes {machine.describe(path)} to exist, which nothing is seen to create", process.it.place())
    answer.unsure = {TRUE.identity(): cause}
    return answer


def _is_made_up(process: Process, path: Value, known: str) -> bool:
    """Whether a test spells out a path that is meant not to exist, and nothing in the run has created it."""
    origin = path.origin if isinstance(path, Const) else None
    if origin is None or not process.is_test_code(origin.path) or not _SAYS_IT_IS_ABSENT.search(known):
        return False
    return not any(str(other).startswith(known) or known.startswith(f"{other}/") for other in process.files.slots)


def listing(process: Process, path: Value, *, sees_all_writes: bool = False) -> Items:
    """The names in a directory."""
    known = string(process.resolve(path)) or ""
    inside = ask_project(process, "names", known)
    if inside is not None and process.codebase.is_directory(inside):
        names = process.codebase.listing[process.codebase.follow(inside)]
        committed = [name for name in names if process.files.slots.get(f"{known}/{name}") is not REMOVED]
        journal.notes.add(Sought(SHARED_FILES))
        new = {name: is_sure for name, is_sure in temporary.names_in(process, known).items() if name not in names}
        perhaps: list[Value] = [Const(name) for name, is_sure in new.items() if not is_sure]
        perhaps += [process.it.unknown(LISTED_NAME)] if all(map(_PLACEHOLDER.fullmatch, committed)) else []
        return Items(tuple(map(Const, (*committed, *filter(new.get, new)))), join(perhaps) if perhaps else None)
    if (unseen := _in_unseen_tree(process, known)) is not None:
        return Items((), fresh(unseen))
    if (root := temporary.root_of(known)) is None:
        return Items((), process.it.unknown(LISTED_NAME))
    written = temporary.names_in(process, known)
    others: list[Value] = [Const(name) for name, is_sure in written.items() if not is_sure]
    if OTHERS in process.files.slots:
        others.append(fresh(present(process.files.slots[OTHERS])))
    elif not (sees_all_writes and temporary.is_private(process, root)):
        others.append(process.it.unknown(LISTED_NAME, doubtful=temporary.written_unseen(process, known) is None))
    return Items(tuple(Const(name) for name, is_sure in written.items() if is_sure), join(others) if others else None)
