"""The table of rules that judge an analysis. CHR902 is about the report, and lives there."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from chroma_lint.results import Finding
from chroma_lint.rules import (
    database_never_created,
    default_namespace,
    destructive_call,
    flag_bypass,
    guard_always_skips,
    not_analysed,
    production_in_test_namespace,
    rejected_name,
    shared_namespace,
    stub_fools_guard,
    stub_of_unknown_name,
    stub_outlives_module,
    stub_reaches_other_tests,
    stub_shadows_importorskip,
    unproven_isolation,
)
from chroma_lint.rules.catalog import OPT_IN
from chroma_lint.rules.evidence import Evidence
from chroma_lint.rules.tests_concerned import with_their_tests

_CHECKS: dict[str, Callable[[Evidence], Iterable[Finding]]] = {
    "CHR001": default_namespace.check,
    "CHR002": unproven_isolation.check,
    "CHR003": shared_namespace.check,
    "CHR004": production_in_test_namespace.check,
    "CHR005": flag_bypass.check,
    "CHR006": destructive_call.check,
    "CHR007": database_never_created.check,
    "CHR008": rejected_name.check,
    "CHR101": stub_shadows_importorskip.check,
    "CHR102": stub_fools_guard.check,
    "CHR103": guard_always_skips.check,
    "CHR104": stub_outlives_module.check,
    "CHR105": stub_of_unknown_name.check,
    "CHR106": stub_reaches_other_tests.check,
    "CHR901": not_analysed.check,
}


def apply_rules(evidence: Evidence) -> list[Finding]:
    findings = [
        finding
        for code, check in _CHECKS.items()
        if code not in OPT_IN or code in evidence.settings.enable
        for finding in check(evidence)
    ]
    return with_their_tests(findings, evidence)
