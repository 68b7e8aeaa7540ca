"""The files that couldn't be analysed, and that may matter."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from chroma_lint.chroma.survey import Survey
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.proof.stub_events import UnreadFile
from chroma_lint.results import Place, Step, Trace


@dataclass(frozen=True)
class Unread:
    path: str
    error: Unreadable
    why: str
    """Why it may matter."""
    trace: Trace = ()


def unread_files(survey: Survey) -> Iterator[Unread]:
    codebase, ecosystem = survey.codebase, survey.ecosystem
    met = {each.path: each for outcome in reversed(list(survey.flagged)) for each in outcome.report.unread}
    loaded = {path: each.trace for path, each in met.items()}
    for_stubs = {event.path: event for event in survey.stub_events if isinstance(event, UnreadFile)}
    errors = {
        **{path: Unreadable(event.reason, event.line) for path, event in for_stubs.items()},
        **{path: Unreadable(each.reason, each.line) for path, each in met.items()},
        **codebase.unreadable,
    }
    sources = frozenset(survey.sources)
    for path, error in sorted(errors.items()):
        if path not in sources:
            if (survey.flagged.suites or survey.stub_events) and _configures(path):
                yield Unread(path, error, "it configures the tests")
        elif ecosystem.may_hold_site(path) or not codebase.content(path):
            if survey.all_code or path in survey.loads.below(ecosystem.test_files()):
                yield Unread(path, error, "it may build a client", loaded.get(path) or _imports_of(survey, path))
        elif path in loaded and (loaded[path] or _may_load_a_site(survey, path) or not _is_leaf(path)):
            yield Unread(path, error, "the tests load it", loaded[path] or _imports_of(survey, path))
        elif path in for_stubs:
            yield Unread(path, error, "the tests load it", for_stubs[path].trace or _imports_of(survey, path))


def _imports_of(survey: Survey, path: str) -> Trace:
    """Where some file loads it, for when no run got there."""
    linker = survey.ecosystem.linker
    for loader in survey.loads.loaders_of(path):
        unit = survey.codebase.unit(loader)
        for definition in unit.outline if unit else ():
            imports = definition.facts.imports
            if any(
                path in (*linker.files(each.module, loader), *linker.submodules(each.module, each.member or "", loader))
                for each in imports
            ):
                return (Step(Place(loader, definition.first_line), f"{loader} loads {path}"),)
    return ()


def _may_load_a_site(survey: Survey, path: str) -> bool:
    return not survey.loads.below([path]).isdisjoint(site.place.path for site in survey.sites)


def _configures(path: str) -> bool:
    """A data file is noted as unreadable only by the runner that needed it."""
    return not path.endswith((".py", "js", "jsx", "ts", "tsx"))


def _is_leaf(path: str) -> bool:
    """Whether it is a test that nothing else depends on, unlike a conftest or a set-up file."""
    name = path.rpartition("/")[2].lower()
    return not any(word in name for word in ("conftest", "setup", "config", "__init__"))
