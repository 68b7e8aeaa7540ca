"""Every rule's code, name and page."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Rule:
    code: str
    name: str
    summary: str
    opt_in: bool = False

    @property
    def page(self) -> str:
        """Markdown: why the rule matters, an example before and after, and the remedies."""
        return (Path(__file__).parent / "pages" / f"{self.code}.md").read_text(encoding="utf-8")


_RULES = (
    Rule("CHR001", "default-namespace", "A test reaches the default tenant and database of a real store."),
    Rule("CHR002", "unproven-isolation", "A client's isolation can't be proved."),
    Rule("CHR003", "shared-namespace", "A test reaches a named namespace that production uses too."),
    Rule("CHR004", "production-in-test-namespace", "With the flag off, a client still points at a test namespace."),
    Rule("CHR005", "flag-bypass", "A run that is started without the flag reaches production's namespace."),
    Rule("CHR006", "destructive-call", "A test resets a real store, or deletes a database that isn't for tests."),
    Rule("CHR007", "database-never-created", "Nothing creates the test database before it is needed.", opt_in=True),
    Rule("CHR008", "rejected-name", "Chroma rejects a collection's or database's name."),
    Rule("CHR101", "stub-shadows-importorskip", "`pytest.importorskip` returns a stub, and the test goes on."),
    Rule("CHR102", "stub-fools-guard", "A stub fools or crashes a `find_spec` or try-import skip guard."),
    Rule("CHR103", "guard-always-skips", "Because of a stub, a guarded test never runs.", opt_in=True),
    Rule("CHR104", "stub-outlives-module", "A stub stays behind for tests that didn't ask for it.", opt_in=True),
    Rule("CHR105", "stub-of-unknown-name", "A stub's name can't be worked out, and a guard runs later."),
    Rule("CHR901", "not-analysed", "A file that may matter can't be read or parsed, or is past a limit."),
    Rule("CHR902", "unused-suppression", "A `noqa` comment or a baseline entry matches nothing."),
)

RULES: dict[str, Rule] = {rule.code: rule for rule in _RULES}
OPT_IN: frozenset[str] = frozenset(rule.code for rule in _RULES if rule.opt_in)
