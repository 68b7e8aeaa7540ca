"""The directories that pytest puts on `sys.path` for each test file. In a whole run they stay there for the others."""

from __future__ import annotations

from chroma_lint.python.runners.discovery import Suite
from chroma_lint.python.semantics.finder import Finder
from chroma_lint.python.stubs.first_look import FirstLook


class OwnDirectories:
    def __init__(self, project: FirstLook, suite: Suite) -> None:
        self._project, self._suite = project, suite
        self._finder = project.codebase.shared(Finder)

    def of(self, path: str) -> set[str]:
        config = self._suite.config
        files = (path, *self._project.discovery.conftests_of(path, config))
        return {*config.paths("pythonpath"), *(self._finder.package_name(each)[0] for each in files)}

    def owner_of(self, directory: str) -> str:
        """The first test module that has it. Empty if all do."""
        owners = [path for path in self._suite.modules if directory in self.of(path)]
        return owners[0] if 0 < len(owners) < len(self._suite.modules) else ""

    def hold_a_stand_in(self) -> bool:
        """Whether one does that only some test modules have."""
        modules = self._suite.modules if self._project.has_stand_ins else ()
        directories = set[str]().union(*map(self.of, modules))
        return any(self.owner_of(each) for each in directories if any(self._project.stand_ins_in(each)))
