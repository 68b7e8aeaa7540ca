"""The pipeline behind every door: find the projects, analyse each, and decide what to report."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from chroma_lint.chroma.relevance import may_have_findings
from chroma_lint.project.cache import Store, store_for
from chroma_lint.project.config import settings_file, shown
from chroma_lint.project.memo import remember
from chroma_lint.project.scope import Scope, find_scopes
from chroma_lint.project.tree import Project
from chroma_lint.report.baseline import load_baseline, match_baseline, write_baseline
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
    use_cache: bool = True
    jobs: int | None = None
    """How many processes may work at once. None: one for each core."""
    baseline: Path | None = None
    baseline_may_be_missing: bool = False
    progress: Callable[[str], None] | None = None

    def store(self, project: Project) -> Store | None:
        return store_for(project.root) if self.use_cache else None


@dataclass(frozen=True)
class Evidence:
    """Everything that takes a look at all the files."""

    analysis: Analysis
    files_with_noqa: tuple[str, ...]


def check(paths: Iterable[Path], options: Options) -> list[Outcome]:
    """Checks every project that holds a path or lies beneath one. Raises `CannotCheck`."""
    return [check_scope(scope, options) for scope in find_scopes(paths)]


def check_scope(scope: Scope, options: Options) -> Outcome:
    selection = select_rules(scope.project.settings, _settings_name(scope.project), options.choice)
    project = _with_options(scope.project, options)
    baseline = load_baseline(project, options.baseline, may_be_missing=options.baseline_may_be_missing)
    evidence = _gather(project, options)
    sources = Sources(project)

    found = sorted([*evidence.analysis.findings, *_unlisted(project)], key=_order)
    silenced: list[Finding] = []
    heard: list[Finding] = []
    for finding in found:
        quiet = is_silenced(sources[finding.place.path], finding.place.line, finding.code)
        (silenced if quiet else heard).append(finding)
    matched = match_baseline(baseline, heard, sources, selection.on)
    standing = [*matched.new, *matched.stale, *unused_noqas(sources, evidence.files_with_noqa, found, selection.on)]

    def asked(findings: list[Finding], *, covered: bool = True) -> tuple[Finding, ...]:
        chosen = (finding for finding in findings if finding.code in selection.reported)
        return tuple(sorted((f for f in chosen if scope.covers(file_concerned(f)) == covered), key=_order))

    return Outcome(
        replace(scope, project=project),
        sources,
        selection,
        baseline,
        sites=tuple(sorted((s for s in evidence.analysis.sites if scope.covers(s.place.path)), key=lambda s: s.place)),
        findings=asked(standing),
        silenced=asked(silenced),
        baselined=asked(matched.admitted),
        elsewhere=asked(standing, covered=False),
        internal_errors=evidence.analysis.internal_errors,
        tests_checked=evidence.analysis.tests_checked,
    )


def record_baseline(outcome: Outcome) -> int:
    """Writes the outcome's findings to its baseline, and returns how many they are."""
    findings = [finding for finding in (*outcome.findings, *outcome.baselined) if finding.code != "CHR902"]
    write_baseline(
        outcome.baseline,
        [outcome.baseline.identify(finding, outcome.sources) for finding in findings],
        judged=lambda path, code: outcome.scope.covers(path) and code in outcome.selection.reported,
    )
    return len(findings)


def file_concerned(finding: Finding) -> str:
    """The finding's own file, except that a stale entry of the baseline is about the file that it names."""
    return finding.subject if finding.code == "CHR902" and finding.subject else finding.place.path


def _with_options(project: Project, options: Options) -> Project:
    enable = tuple(sorted(select_rules(project.settings, _settings_name(project), options.choice).on & OPT_IN))
    all_code = options.all_code or project.settings.all_code
    return replace(project, settings=replace(project.settings, enable=enable, all_code=all_code))


def _gather(project: Project, options: Options) -> Evidence:
    store = options.store(project)

    def compute() -> Evidence:
        if not may_have_findings(project):
            return Evidence(Analysis((), ()), files_with_noqa(project))
        from chroma_lint.analysis import analyse  # Slow to import, and a cached run does without.

        analysis = analyse(
            project, all_worlds=options.all_worlds, store=store, progress=options.progress, jobs=options.jobs
        )
        return Evidence(analysis, files_with_noqa(project))

    if store is None:
        return compute()
    return remember(store, project, f"evidence, all worlds: {options.all_worlds}", Evidence, compute)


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
