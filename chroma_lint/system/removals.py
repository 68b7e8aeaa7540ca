"""Taking files from the disk: the calls that do, and the record that they leave."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from chroma_lint.engine.source import Facts, names
from chroma_lint.engine.spelling import spell
from chroma_lint.engine.strings import parts_of
from chroma_lint.engine.values import Cause, Text, Unknown, Value, current, string
from chroma_lint.results import Place, Trace
from chroma_lint.system import files, machine
from chroma_lint.system.process import Process

Spared = Literal["nothing", "ignored", "unignored"]
"""What git leaves in place."""
_REMOVING = names(
    "rmtree rm rmSync rmdir rmdirSync unlink unlinkSync rimraf emptyDir emptyDirSync removeSync deleteAsync deleteSync "
    "rename renames renameSync mv moveSync move_into send2trash trash"
)
_FILE_MODULES = names("os shutil pathlib py aiofiles fs fs-extra")


@dataclass(frozen=True)
class Removal:
    """Something that the run didn't make is deleted. The path is absolute, with `*` for what isn't known."""

    path: str
    is_recursive: bool
    is_pattern: bool
    """Its `*` stands for every name that fits, as in a shell or in a loop over a directory's listing."""
    place: Place
    entry: str
    trace: Trace
    doubt: Cause | None
    is_deep: bool = False
    """A `*` may stand for several directories too."""
    is_move: bool = False
    filters: tuple[str, ...] = ()
    """What the code has found parts of a listed name to be, such as its suffix."""
    spares: Spared = "nothing"


def may_remove(facts: Facts, library_names: Collection[str]) -> bool:
    """Whether a definition calls, or hands on, a library's function that does."""
    chains = (name.split(".") for name in facts.dotted)
    of_libraries = {*library_names, *(steps[-1] for steps in chains if steps[0] in library_names)}
    calls = facts.calls.union(library_names)
    used = calls.union(of_libraries, facts.attributes)
    # Lists and strings have methods of these names too.
    is_namesake = calls & _FILE_MODULES and (used & {"remove", "move"} or "replace" in of_libraries)
    return bool(used & _REMOVING or is_namesake or "del" in library_names)


def remove(process: Process, path: Value, *, recursive: bool, is_pattern: bool = False, is_move: bool = False) -> None:
    """Deletes a file, or with `recursive` a directory and all that is in it."""

    def remove_one(option: Value) -> None:
        if removal := removal_of(process, option, recursive=recursive, is_pattern=is_pattern, is_move=is_move):
            process.events.append(removal)
        if (known := string(option)) is not None:
            files.erase(process, known, recursive=recursive)

    process.it.for_each(process.resolve(path), remove_one)


def removal_of(
    process: Process, path: Value, *, recursive: bool, is_pattern: bool, is_move: bool = False
) -> Removal | None:
    """For one resolved path, unless the run has made it."""
    it, spelt = process.it, spell(path)
    if not spelt.startswith("/") or machine.is_fresh(path):
        return None
    trace = it.trace(f"{'moves' if is_move else 'deletes'} {machine.describe(spelt)}")
    holes = {part.cause for part in parts_of(path) if isinstance(part, Unknown)}
    reasons = {cause.reason for cause in holes}
    takes_all = reasons <= {files.LISTED_NAME, files.LISTED_PATH} if holes else is_pattern
    where, filters = (it.place(), it.entry.name, trace, it.doubt), _found_to_be(process, holes)
    return Removal(spelt, recursive, takes_all, *where, files.LISTED_PATH in reasons, is_move, filters)


def _found_to_be(process: Process, causes: Collection[Cause]) -> tuple[str, ...]:
    """The strings to which the current path has narrowed what is unknown for these causes."""
    tested = (obj for obj, _, _ in (process.it.heap.trail if causes else ()) if type(obj) is Unknown)
    found = (current(obj) for obj in tested if obj.cause in causes)
    return tuple(sorted({spell(value) for value in found if isinstance(value, Text) or string(value)}))
