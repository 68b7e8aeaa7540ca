"""The cures for each finding, in the order in which they are tried: those that leave production's code alone first."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from chroma_lint.fixes.edits import Proposal
from chroma_lint.fixes.javascript import client, flag
from chroma_lint.fixes.python import databases
from chroma_lint.fixes.python.directories import constants, in_tests, variables
from chroma_lint.fixes.python.directories.leaks import for_each_leak
from chroma_lint.fixes.stubs.cures import keep_to_its_module, look_past_the_stub
from chroma_lint.fixes.workspace import Workspace
from chroma_lint.results import Finding

Cure = Callable[[Workspace, Finding], Proposal]
"""Proposes no edits where it doesn't apply, and raises `NoFix` where it would but can't."""

_PYTHON: dict[str, Sequence[Cure]] = {
    "CHR001": (
        for_each_leak(variables.set_variable),
        for_each_leak(in_tests.replace_in_test),
        for_each_leak(in_tests.pass_from_test),
        for_each_leak(in_tests.pass_at_site),
        for_each_leak(constants.override_constant),
        databases.set_variable,
        for_each_leak(variables.read_variable_at_source),
        for_each_leak(variables.read_variable_at_site),
        databases.change_argument,
    ),
    "CHR005": (databases.set_flag,),
    "CHR101": (keep_to_its_module, look_past_the_stub),
    "CHR102": (keep_to_its_module, look_past_the_stub),
    "CHR106": (keep_to_its_module,),
}
_JAVASCRIPT: dict[str, Sequence[Cure]] = {"CHR001": (client.give_test_database,), "CHR005": (flag.set_flag,)}


def cures_for(finding: Finding) -> Sequence[Cure]:
    place = finding.origin or finding.place
    return (_PYTHON if place.path.endswith(".py") else _JAVASCRIPT).get(finding.code, ())
