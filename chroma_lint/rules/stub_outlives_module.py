"""CHR104."""

from __future__ import annotations

from collections.abc import Iterator

from chroma_lint.proof.stub_events import GuardOutcome, StubLeftBehind
from chroma_lint.results import Finding, Step
from chroma_lint.rules.evidence import Evidence
from chroma_lint.rules.stubs import events, is_allowed

_REMEDY = "Install the stub with monkeypatch.setitem or patch.dict, for the tests that need it."


def check(evidence: Evidence) -> Iterator[Finding]:
    unaffected = [each.guard for each in events(evidence, GuardOutcome) if each.outcome == "unaffected"]
    for event in events(evidence, StubLeftBehind):
        stub = event.stub
        guards = list(dict.fromkeys(guard for guard in unaffected if guard.name == stub.name))
        if guards:
            harm = f"would shadow the guard at {guards[0].place} in another order of collection"
        elif event.by_test_module:
            harm = "stays in sys.modules for every test that runs afterwards"
        elif event.hides_dependency:
            harm = "hides the installed package from every test"
        else:
            continue
        if not is_allowed(evidence, stub.name):
            trace = (*stub.trace, *(Step(guard.place, f"the guard for {guard.name} runs first") for guard in guards))
            yield Finding("CHR104", stub.place, f"this stub of {stub.name} {harm}", _REMEDY, trace, stub.name)
