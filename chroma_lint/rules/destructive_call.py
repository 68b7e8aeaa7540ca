"""CHR006."""

from __future__ import annotations

from collections.abc import Iterator

from chroma_lint.chroma.events import Destruction
from chroma_lint.chroma.safety import describe_store, is_for_tests, is_real, namespace_of
from chroma_lint.results import Finding
from chroma_lint.rules.evidence import Evidence


def check(evidence: Evidence) -> Iterator[Finding]:
    settings = evidence.settings
    for event in sorted(evidence.tests.events(Destruction), key=lambda event: event.doubt is not None):
        verb = "calls" if event.doubt is None else "may call"
        for target in (target for target in event.targets if is_real(target.store, settings)):
            store, namespace = describe_store(target.store), "/".join(namespace_of(target))
            if event.call == "reset":
                message = f"{event.entry} {verb} reset(), which wipes every tenant and database {store}"
                yield Finding(
                    "CHR006", event.place, message, "Delete the test database or its collections instead.", event.trace
                )
            elif not is_for_tests(target, settings) and "*" not in namespace:
                message = f"{event.entry} {verb} {event.call}() on {namespace} {store}, which is no test namespace"
                remedy = "Delete only databases that are named for tests, or list this one in `test-names`."
                yield Finding("CHR006", event.place, message, remedy, event.trace)
