"""What the reach graph asks of a language: where its names lead, and what its libraries do."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Protocol

from chroma_lint.engine.source import Definition, Facts, Import


class Linker(Protocol):
    """Each answer may say too much, never too little."""

    globals_are_variables: bool
    """Whatever a module offers under a name, it holds in a variable of that name."""
    is_test_code: Callable[[str], bool]

    def files(self, module: str, importer: str) -> Sequence[str]:
        """The files that the name of a module may mean. None for a library."""

    def loaded_with(self, module: str, importer: str) -> Iterable[str]:
        """Those, and whatever else an import of it loads."""

    def submodules(self, module: str, name: str, importer: str) -> Sequence[str]:
        """The files that a member of a module may be. The empty name of a module means the importer itself."""

    def held_by_package(self, package: str, user: str, *, by_any_name: bool) -> Iterable[str]:
        """The submodules that a file may find among the members of a module which it has as a value."""

    def stand_ins(self, name: str) -> Sequence[str]:
        """The variables of a module that may supply a member which it doesn't declare."""

    def named_by(self, text: str, path: str) -> Iterable[tuple[str, str | None]]:
        """The files that a string may name, each with the member that it names there, if any."""

    def loaded_otherwise(self, path: str, facts: Facts) -> Iterable[str]:
        """The files that a definition may load or start without an import."""

    def registered_with(self, module: str) -> Iterable[tuple[str, int]]:
        """The definitions that a library's own decorators got, each by its file and its position in the outline."""

    def inner_functions(self, path: str, line: int) -> Sequence[Definition]:
        """Those that start on a line, inside another function. Their `mentions` are empty."""

    def run_by_built_ins(self, path: str, facts: Facts) -> Iterable[str]:
        """Names for `registered_with`, of the code that a definition may run through the language's own functions."""

    def is_known_to_its_base(self, header: Definition) -> bool:
        """Whether defining the class lets code find it through a base or a metaclass, without naming it."""

    def may_keep_code(self, module: str) -> bool:
        """Whether any function of the library may call what another was handed."""

    def only_wraps(self, module: str) -> bool:
        """Whether the decorators of a library give the function back, wrapped, and keep it nowhere else."""

    def is_a_router(self, imported: Import) -> bool:
        """Whether it is a class whose objects keep what they decorate to themselves, and don't call it yet."""

    def traits(self, path: str, facts: Facts, library_names: Collection[str]) -> int:
        """What a definition does through libraries. `library_names` are those that its variables were imported by."""
