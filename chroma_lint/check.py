"""The pipeline behind every door: find the projects, analyse each, and decide what to report."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from chroma_lint.chroma.relevance import may_have_findings
from chroma_lint.project.cache import DiskCache, MemoryCache, store_for
from chroma_lint.project.config import settings_file, shown
from chroma_lint.project.memo import remember
from chroma_lint.project.scope import Scope, find_scopes
from chroma_lint.project.tree import Project
from chroma_lint.report.at_tests import in_view
from chroma_lint.report.baseline import load_baseline, match_baseline, record
from chroma_lint.report.nesting import as_outer_project, is_inner, with_inner_code, without_repeats
from chroma_lint.report.noqa import files_with_noqa, is_silenced, unused_noqas
from chroma_lint.report.outcome import Outcome
from chroma_lint.report.selection import Choice, select_rules
from chroma_lint.report.sources import Sources
from chroma_lint.results import Analysis, Finding, Place
from chroma_lint.rules.catalog import OPT_IN


@dataclass(frozen=True)
class Options:
    choice: Choice = field(default_factory=Choice)
    all_code: bool = False
    all_worlds: bool = False
    edited: tuple[str, ...] = ()
    """Asks for all worlds too, unless production runs none of these files."""
    every_test: bool = False
    """Lists all the tests that get to a site, also where one has already shown that it leaks."""
    every_test_in: tuple[str, ...] = ()
    """The same for these files of the project alone."""
    use_cache: bool = True
    memory: MemoryCache | None = None
    """Stands in for the cache where that can't be used."""
    jobs: int | None = None
    """How many processes may work at once. None: one for each core."""
    baseline: Path | None = None
    baseline_may_be_missing: bool = False
    progress: Callable[[str], None] | None = None

    def store(self, project: Project) -> DiskCache | MemoryCache | None:
        return (store_for(project.root) if self.use_cache else None) or self.memory


@dataclass(frozen=True)
class Gathered:
    """Everything that takes a look at all the files."""

    analysis: Analysis
    files_with_noqa: tuple[str, ...]


def check(paths: Iterable[Path], options: Options) -> list[Outcome]:
    """Checks every project that holds a path or lies beneath one. Raises `CannotCheck`."""
    return without_repeats([check_scope(scope, options) for scope in find_scopes(paths)])


def check_scope(scope: Scope, options: Options) -> Outcome:
    selection = select_rules(scope.project.settings, _settings_name(scope.project), options.choice)
    project = _with_options(scope.project, options)
    baseline = load_baseline(project, options.baseline, may_be_missing=options.baseline_may_be_missing)
    gathered = _gather(project, options, _asked_for(scope, options, has_baseline=bool(baseline.entries)))
    sources = Sources(project)

    def is_heard(place: Place, code: str) -> bool:
        return not is_silenced(sources[place.path], place.line, code)

    def placed_for_paths(finding: Finding) -> list[Finding]:
        return in_view(finding, lambda place: scope.covers(place.path) and is_heard(place, finding.code)) or [finding]

    found = sorted([*gathered.analysis.findings, *_unlisted(project)], key=_order)
    heard = [finding for finding in found if is_heard(finding.place, finding.code)]
    matched = match_baseline(baseline, heard, sources, selection.on)
    silenced = [finding for finding in (*found, *matched.new) if not is_heard(finding.place, finding.code)]
    new = (finding for finding in matched.new if is_heard(finding.place, finding.code))
    standing = [
        *(placed for finding in new for placed in placed_for_paths(finding)),
        *matched.stale,
        *unused_noqas(sources, gathered.files_with_noqa, found, selection.on),
    ]

    def asked(findings: list[Finding], *, covered: bool = True) -> tuple[Finding, ...]:
        chosen = (finding for finding in findings if finding.code in selection.reported)
        return tuple(sorted((f for f in chosen if scope.covers(file_concerned(f)) == covered), key=_order))

    return Outcome(
        replace(scope, project=project),
        sources,
        selection,
        baseline,
        sites=tuple(sorted((s for s in gathered.analysis.sites if scope.covers(s.place.path)), key=lambda s: s.place)),
        findings=asked(standing),
        silenced=asked(silenced),
        baselined=asked(matched.admitted),
        elsewhere=asked(standing, covered=False),
        unsilenced=tuple(heard),
        internal_errors=gathered.analysis.internal_errors,
        tests_checked=gathered.analysis.tests_checked,
        analysis=gathered.analysis,
    )


def record_baseline(outcome: Outcome) -> int:
    """Writes the outcome's findings to its baseline, and returns how many they are."""
    return record(outcome.baseline, outcome.unsilenced, outcome.sources, outcome.scope, outcome.selection.reported)


def file_concerned(finding: Finding) -> str:
    """The finding's own file, except that a stale entry of the baseline is about the file that it names."""
    return finding.subject if finding.code == "CHR902" and finding.subject else finding.place.path


def as_analysed(project: Project, options: Options) -> Project:
    return with_inner_code(_with_options(project, options))


def _with_options(project: Project, options: Options) -> Project:
    enable = tuple(sorted(select_rules(project.settings, _settings_name(project), options.choice).on & OPT_IN))
    all_code = options.all_code or project.settings.all_code
    return replace(project, settings=replace(project.settings, enable=enable, all_code=all_code))


def _asked_for(scope: Scope, options: Options, *, has_baseline: bool) -> tuple[str, ...] | None:
    """The files whose tests a finding may have to stand at. None for all."""
    if options.every_test or has_baseline:
        return None
    sources = [path for path in scope.project.files if scope.project.is_source(path)]
    covered = tuple(filter(scope.covers, sources))
    return (*(covered if len(covered) < len(sources) else ()), *options.every_test_in)


def _gather(project: Project, options: Options, asked_for: tuple[str, ...] | None) -> Gathered:
    store, project = options.store(project), with_inner_code(project)

    def own_files_with_noqa() -> tuple[str, ...]:
        return tuple(path for path in files_with_noqa(project) if not is_inner(project, path))

    def compute() -> Gathered:
        if not may_have_findings(project):
            return Gathered(Analysis((), ()), own_files_with_noqa())
        from chroma_lint.analysis import analyse  # Slow to import, and a cached run does without.

        analysis = analyse(
            project,
            all_worlds=options.all_worlds,
            edited=options.edited,
            asked_for=asked_for and frozenset(asked_for),
            store=store,
            progress=options.progress,
            jobs=options.jobs,
        )
        return Gathered(as_outer_project(project, analysis), own_files_with_noqa())

    if store is None:
        return compute()
    return remember(store, project, f"gathered {options.all_worlds} {options.edited} {asked_for}", Gathered, compute)


def _unlisted(project: Project) -> list[Finding]:
    remedy = "Make it readable, or add it to `exclude` if it holds no code."
    return [
        Finding("CHR901", Place(directory, 1), f"this directory can't be listed: {reason}", remedy)
        for directory, reason in project.unlisted.items()
    ]


def _settings_name(project: Project) -> str:
    return shown(settings_file(project.root) or project.root)


def _order(finding: Finding) -> tuple[Place, str, str]:
    return finding.place, finding.code, finding.subject
