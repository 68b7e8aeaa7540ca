"""CHR105."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from chroma_lint.proof.stub_events import StepsRanOut, Stub
from chroma_lint.results import Finding, Place, Step
from chroma_lint.rules.evidence import Evidence
from chroma_lint.rules.stub_outlives_module import SCOPE_IT, harms
from chroma_lint.rules.stubs import defeats, events, finding, is_allowed, receptions

_FEWER_STEPS = "Keep each stub to the tests that need it, or check parts of the suite as projects of their own."


def check(evidence: Evidence) -> Iterator[Finding]:
    decided = {defeat.stub.key for defeat in defeats(evidence, lambda each: each.outcome != "unsure")}
    for defeat in defeats(
        evidence, lambda each: each.outcome == "unsure" and not is_allowed(evidence, each.guard.name)
    ):
        guarded = f"{defeat.outcomes[0].guard.name}, which the guard at {defeat.guards} asks for"
        message = f"the name of this stub can't be worked out, and it may be {guarded}"
        remedy = "Spell out the names of the stubbed modules."
        if defeat.stub.startup_file and defeat.stub.key in decided:
            continue
        if (
            defeat.stub.rival
            or defeat.stub.startup_file
            or (defeat.stub.name == defeat.outcomes[0].guard.name and not defeat.stub.is_guessed)
        ):
            message, remedy = f"{_doubt(defeat.stub)}, the guard at {defeat.guards} meets this stub", SCOPE_IT
        elif defeat.stub.is_in_text:
            message = f"chroma-lint can't tell what code this runs, and it may install a stub of {guarded}"
            remedy = "Import the code instead of running it from a string."
        elif defeat.stub.is_guessed:
            message, remedy = f"a library may call the code that installs this stub of {guarded}", SCOPE_IT
        yield defeat.finding("CHR105", message, remedy, "may meet the stub")
    reported = [first.stub for first, *_ in receptions(evidence).values()]
    reported += [defeat.stub for defeat in defeats(evidence, lambda each: True)]
    causes = set(map(_cause, reported))
    for stub, message, steps in _perhaps_left_behind(evidence):
        if _cause(stub) not in causes:
            causes.add(_cause(stub))
            yield finding(evidence, "CHR105", stub, message, SCOPE_IT, steps)
    for path in (each.path for each in events(evidence, StepsRanOut) if each.stub is None):
        message = f"chroma-lint ran out of steps in {path}, and can't tell what stubs do there or in later tests"
        yield Finding("CHR105", Place(path, 1), message, _FEWER_STEPS)


def _perhaps_left_behind(evidence: Evidence) -> Iterator[tuple[Stub, str, Sequence[Step]]]:
    for first, *_ in receptions(evidence, are_certain=False).values():
        effect = f"{first.receiver} gets the stub from the import at {first.trace[-1].place}"
        doubt = _doubt(first.stub)
        if first.is_way_in_doubt and not first.stub.rival:
            doubt = f"chroma-lint can't tell whether {first.receiver} gets to the import at {first.trace[-1].place}"
            effect = f"which would give it this stub of {first.stub.name}"
        yield first.stub, f"{doubt}, {effect}", first.trace
    for event, harm, steps in harms(evidence) if "CHR104" in evidence.settings.enable else ():
        if not event.is_certain:
            yield event.stub, f"{_doubt(event.stub)}, the stub {harm}", steps
    for each in events(evidence, StepsRanOut):
        if each.stub is not None and not is_allowed(evidence, each.stub.name):
            question = f"whether another file's tests get this stub of {each.stub.name} through a call"
            yield each.stub, f"chroma-lint ran out of steps in {each.path}, and can't tell {question}", ()


def _doubt(stub: Stub) -> str:
    if stub.startup_file:
        return (
            f"Python runs {stub.startup_file} only if PYTHONPATH or an editable install has its directory; if it does"
        )
    if stub.rival:
        return f"chroma-lint can't tell whether importing {stub.rival} has already loaded {stub.name}; if not"
    writer = stub.test_module or stub.trace[0].place.path
    return f"chroma-lint can't tell whether {writer} leaves this stub of {stub.name} behind; if it does"


def _cause(stub: Stub) -> tuple[str, str]:
    """One finding is enough for a file's stubs of one package."""
    return stub.test_module, stub.name.partition(".")[0]
