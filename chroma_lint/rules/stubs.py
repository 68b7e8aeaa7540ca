"""What the rules about stubs share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import TypeVar

from chroma_lint.proof.stub_events import Guard, GuardOutcome, Stub, StubLeftBehind, StubReceived
from chroma_lint.results import Finding, Step, Stubbing
from chroma_lint.rules.evidence import Evidence

Event = TypeVar("Event")


@dataclass(frozen=True)
class Defeat:
    """A stub, and what it did to each guard that met it."""

    evidence: Evidence
    stub: Stub
    outcomes: Sequence[GuardOutcome]

    @property
    def guards(self) -> str:
        first, others = self.outcomes[0].guard.place, len(self.outcomes) - 1
        return f"{first}" + (f" and {others} more" if others else "")

    @property
    def when(self) -> str:
        only_if_missing = all(outcome.only_if_missing for outcome in self.outcomes)
        return (
            f" wherever {self.stub.name} isn't installed (trying the real import first is no cure)"
            if only_if_missing
            else ""
        )

    def finding(self, code: str, message: str, remedy: str, note: str) -> Finding:
        guards = (Step(outcome.guard.place, f"the guard for {outcome.guard.name} {note}") for outcome in self.outcomes)
        found = finding(self.evidence, code, self.stub, message, remedy, guards)
        places = tuple(outcome.guard.place for outcome in self.outcomes)
        stubbing = found.stubbing and replace(found.stubbing, guards=places, only_if_missing=bool(self.when))
        return replace(found, stubbing=stubbing)


def finding(evidence: Evidence, code: str, stub: Stub, message: str, remedy: str, effects: Iterable[Step]) -> Finding:
    left = (each.stub for each in events(evidence, StubLeftBehind) if each.harm == "stays")
    names = sorted({stub.name, *(each.name for each in left if each.test_module == stub.test_module)})
    stubbing = Stubbing(stub.trace[-1].place, stub.is_entry, stub.test_module, stub.on_import_of, tuple(names))
    return Finding(code, stub.place, message, remedy, (*stub.trace, *effects), stub.name, stubbing=stubbing)


def events(evidence: Evidence, kind: type[Event]) -> list[Event]:
    return [event for event in evidence.survey.stub_events if isinstance(event, kind)]


def returns_the_stub(guard: Guard) -> bool:
    return guard.kind == "importorskip" and not guard.through


def is_allowed(evidence: Evidence, name: str) -> bool:
    return any(fnmatchcase(name, each) or fnmatchcase(name, f"{each}.*") for each in evidence.settings.allowed_stubs)


def defeats(evidence: Evidence, wanted: Callable[[GuardOutcome], bool]) -> Iterator[Defeat]:
    groups: dict[object, tuple[Stub, dict[object, GuardOutcome]]] = {}
    for outcome in events(evidence, GuardOutcome):
        stub = outcome.stub
        if stub is not None and wanted(outcome) and not is_allowed(evidence, stub.name):
            groups.setdefault(stub.key, (stub, {}))[1].setdefault(outcome.guard.place, outcome)
    return (Defeat(evidence, stub, list(outcomes.values())) for stub, outcomes in groups.values())


def receptions(evidence: Evidence, *, are_certain: bool = True) -> dict[object, list[StubReceived]]:
    """For each stub, the files that get it without asking, a failed import first. A guard's finding says more."""
    defeated = (each for each in events(evidence, GuardOutcome) if each.outcome != "unsure")
    guarded = {(each.stub.key, each.entry.partition("::")[0]) for each in defeated if each.stub is not None}
    found: dict[object, dict[str, StubReceived]] = {}
    received = (event for event in events(evidence, StubReceived) if event.is_certain == are_certain)
    for event in sorted(received, key=lambda event: not event.failure):
        if (event.stub.key, event.receiver) not in guarded and not is_allowed(evidence, event.stub.name):
            found.setdefault(event.stub.key, {}).setdefault(event.receiver, event)
    return {key: list(by_file.values()) for key, by_file in found.items()}
