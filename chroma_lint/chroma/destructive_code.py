"""The definitions that may destroy a store: through a client, or on the disk."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import cache

from chroma_lint.chroma.construction import constructors_for
from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.source import Definition, Facts, names
from chroma_lint.proof.reach import DESTRUCTION, DESTRUCTION_BY_A_TEST, NEEDS_NO_SITE, REMOVAL, REMOVAL_BY_A_TEST
from chroma_lint.system.file_commands import spells_a_removal
from chroma_lint.system.removals import may_remove

_ADMINISTER = names("AdminClient delete_database deleteDatabase create_database createDatabase")
_RESET = names("reset areset")


class DestructiveCode:
    def __init__(self, codebase: Codebase, is_test_code: Callable[[str], bool]) -> None:
        self._codebase, self._is_test_code = codebase, is_test_code
        self._names_an_admin_client = cache(self._find_admin_client)

    def targets(self, path: str, definition: Definition, facts: Facts, library_names: Collection[str]) -> int:
        calls = facts.calls.union(library_names)
        destroys = not (_ADMINISTER | _RESET).isdisjoint((*calls, *facts.attributes))
        removes = may_remove(facts, library_names) or (
            bool(path) and spells_a_removal(self._codebase.scan(path), definition.mentions)
        )
        targets = DESTRUCTION | DESTRUCTION_BY_A_TEST if destroys else 0
        targets |= REMOVAL | REMOVAL_BY_A_TEST if removes else 0
        targets &= -1 if self._is_test_code(path) else DESTRUCTION | REMOVAL
        language = "python" if path.endswith(".py") else "javascript"
        return targets | (NEEDS_NO_SITE if calls & _ADMINISTER and self._names_an_admin_client(language) else 0)

    def _find_admin_client(self, language: str) -> bool:
        """IndexedDB and many a driver delete databases too."""
        codebase = self._codebase
        described = constructors_for(codebase.settings.constructors, language).items()
        words = {name.rpartition(".")[2] for name, each in described if each.returns == "admin"}
        return any(codebase.spells_any(path, words) for path in codebase.sources(language))
