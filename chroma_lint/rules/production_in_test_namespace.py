"""CHR004."""

from __future__ import annotations

from collections.abc import Iterator

from chroma_lint.chroma.events import Connection, Namespace
from chroma_lint.chroma.safety import describe, is_for_tests, is_real
from chroma_lint.proof.outcomes import Runs
from chroma_lint.results import Finding, Place
from chroma_lint.rules.evidence import Evidence
from chroma_lint.rules.wording import call_name


def check(evidence: Evidence) -> Iterator[Finding]:
    survey, settings, flag = evidence.survey, evidence.settings, evidence.flag
    if not survey.production_names_flag:
        return
    misplaced: dict[Place, Connection] = {}
    for connection in survey.production.events(Connection):
        if all(is_for_tests(target, settings) and is_real(target.store, settings) for target in connection.targets):
            misplaced.setdefault(connection.site, connection)
    if not misplaced:
        return
    # A test for the flag can be wrong in many ways; one of these values shows that the namespace hangs on it.
    others = [survey.production_with(word) for word in (survey.flag_word, "", "false")]
    if (word := others[0].accepted_word) != survey.flag_word:
        others.append(survey.production_with(word))
    # Where production always sets the flag itself, no value from outside makes a difference.
    sets_flag = all(runs.read_flag and any(use.writes for use in runs.flag_uses) for runs in others)
    for place, connection in misplaced.items():
        if sets_flag or any(_namespaces(runs, place) != _namespaces(survey.production, place) for runs in others):
            call, where = call_name(connection.constructor), describe(connection.targets[0], str(place))
            message = f"with {flag} unset, {call} opens {where}: production's data lands in a test namespace"
            remedy = f"Choose the test namespace only when {flag} is on, and never set the flag outside the tests."
            yield Finding("CHR004", place, message, remedy, connection.trace)


def _namespaces(runs: Runs, place: Place) -> set[Namespace]:
    return {target.namespace for each in runs.events(Connection) if each.site == place for target in each.targets}
