"""What a configuration says, in terms that all the runners share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from chroma_lint.engine.values import Value
from chroma_lint.javascript.libraries.settings import Setting
from chroma_lint.javascript.runners.configuration.patterns import Matcher
from chroma_lint.javascript.runners.retries import Reruns
from chroma_lint.javascript.semantics.objects import UNDEFINED
from chroma_lint.javascript.semantics.resolution import Alias
from chroma_lint.system import machine

BROWSERS = ("jsdom", "happy-dom")


@dataclass
class Lane:
    """The tests that share one set of options: a whole configuration, or one of its projects."""

    root: str
    include: Sequence[Matcher] = ()
    exclude: Sequence[Matcher] = ()
    lists_every_test: bool = False
    """`include` is the project's own, and no command line can add to it."""
    is_known: bool = True
    """Whether all that it says of which files are loaded could be worked out."""
    is_named_project: bool = False
    """It comes from a configuration file that another names."""
    in_source: Sequence[str] = ()
    """Source files that hold tests of their own."""
    variables: dict[str, Value] = field(default_factory=dict)
    globals: dict[str, Value] = field(default_factory=dict)
    provided: dict[str, Value] = field(default_factory=dict)
    """For Vitest's `inject`."""
    global_setup: Sequence[str] = ()
    """Modules that run once, in the process that starts the workers."""
    global_teardown: Sequence[str] = ()
    setup_files: Sequence[str] = ()
    environment: str | None = None
    """The module that makes the world in which each test file runs."""
    aliases: tuple[Alias, ...] = ()
    mock_roots: Sequence[str] = ()
    hidden_mocks: Sequence[Matcher] = ()
    """Files in a root's `__mocks__` that the runner doesn't see."""
    never_mocked_unasked: Sequence[Matcher] = ()
    switches: frozenset[str] = frozenset()
    """The options that are on, such as `restoreMocks`."""
    reruns: Reruns = field(default_factory=Reruns)
    servers: Sequence[Setting] = ()
    """Playwright's `webServer`."""
    options: Value = UNDEFINED
    """All of them, as they are written."""
    named: Sequence[str] = ()
    """The strings among the options."""

    @property
    def set_up_for_each_file(self) -> list[str]:
        """The modules that come before a test file, without the runners' own environments."""
        is_own = self.environment not in (None, "node", "edge-runtime", *BROWSERS)
        return [*([self.environment] if self.environment and is_own else []), *self.setup_files]

    def takes(self, path: str) -> bool:
        return path in self.in_source or self.matches(machine.absolute(path))

    def rules_out(self, path: str) -> bool:
        """Whether the configuration says that the file is no test, rather than merely not finding it."""
        is_excluded = any(matches(machine.absolute(path)) for matches in self.exclude)
        return self.is_known and not self.takes(path) and (self.lists_every_test or is_excluded)

    def matches(self, location: str) -> bool:
        return any(each(location) for each in self.include) and not any(each(location) for each in self.exclude)
