"""The analysis of one project: the census, the runs, the verdicts and the rules, for each language."""

from __future__ import annotations

from collections.abc import Callable, Collection

from chroma_lint.chroma.concerns import interests
from chroma_lint.chroma.python.plugin import ChromaInPython
from chroma_lint.chroma.reports import site_reports
from chroma_lint.chroma.survey import Survey
from chroma_lint.engine.codebase import Cache, Codebase, FrontEnd
from chroma_lint.engine.deep_stack import free_earlier_analyses, on_deep_stack
from chroma_lint.javascript.syntax.front_end import FRONT_ENDS
from chroma_lint.project.tree import Project
from chroma_lint.proof.bench import Bench
from chroma_lint.proof.ecosystem import Ecosystem
from chroma_lint.proof.jobs import Jobs
from chroma_lint.proof.ledger import count_tests
from chroma_lint.proof.stub_events import BrokenImport
from chroma_lint.proof.workers import cores
from chroma_lint.python.plugin import PythonPlugin
from chroma_lint.python.runners.ecosystem import PythonEcosystem
from chroma_lint.python.syntax.read import read
from chroma_lint.python.syntax.scan import scan
from chroma_lint.results import WORLDS, Analysis, Finding, SiteReport
from chroma_lint.rules.apply import apply_rules
from chroma_lint.rules.evidence import Evidence
from chroma_lint.system.process import TRUE_WORDS


def analyse(
    project: Project,
    *,
    all_worlds: bool = False,
    edited: Collection[str] = (),
    asked_for: Collection[str] | None = None,
    store: Cache | None = None,
    progress: Callable[[str], None] | None = None,
    jobs: int | None = None,
) -> Analysis:
    """`all_worlds` adds to the sites' reports only; the findings are the same. So does `edited`, if production
    may run one of those files.

    One test is enough to show that a site leaks. The files in `asked_for`, or all for None, are followed there too.
    """
    opened: list[Jobs] = []

    def work() -> Analysis:
        codebase = codebase_of(project, store)
        for ecosystem in ecosystems_of(codebase):
            report(f"looking for clients in {ecosystem.language}")
            bench = Bench(codebase, ecosystem, interests(codebase, ecosystem.is_test_code))
            opened.append(Jobs(bench, store, _bench_afresh, jobs or cores(), report))
        for each in opened:
            each.all_languages = opened
        analysis = _analyse(opened, all_worlds, edited, asked_for)
        codebase.save()
        return analysis

    report, is_done = progress or (lambda text: None), False
    try:
        free_earlier_analyses()
        analysis = on_deep_stack(work)
        is_done = True
        return analysis
    finally:
        for each in opened:
            each.close(at_once=not is_done)


def _analyse(
    languages: list[Jobs], all_worlds: bool, edited: Collection[str], asked_for: Collection[str] | None
) -> Analysis:
    settings = languages[0].bench.codebase.settings
    all_code = settings.all_code or not any(jobs.bench.ecosystem.has_tests for jobs in languages)
    surveys = [
        Survey(jobs, lambda path: asked_for is None or path in asked_for, all_code=all_code) for jobs in languages
    ]
    for survey in surveys:
        survey.all_languages = surveys
    all_worlds = all_worlds or not all(any(each.is_hidden_from_production(path) for each in surveys) for path in edited)
    findings: dict[object, Finding] = {}
    sites: list[SiteReport] = []
    for survey in surveys:
        evidence = Evidence(survey)
        for finding in apply_rules(evidence):
            findings.setdefault((finding.code, finding.place, finding.subject), finding)
        sites += site_reports(survey, evidence.judgements, WORLDS if all_worlds else WORLDS[:1])
    internal_errors = {gap.cause for survey in surveys for gap in survey.finished.gaps if gap.is_internal_error}
    word = next((each.flag_word for each in surveys if each.flag_word != TRUE_WORDS[0]), TRUE_WORDS[0])
    tests = sum(count_tests(survey.flagged) for survey in surveys)
    in_part = any(survey.is_production_in_part for survey in surveys)
    unsearched = sum(survey.files_not_searched_for_deletions for survey in surveys)
    broken = tuple(each.entry for survey in surveys for each in survey.stub_events if isinstance(each, BrokenImport))
    found = tuple(findings.values())
    return Analysis(found, tuple(sites), len(internal_errors), word, tests, in_part, unsearched, broken)


def _bench_afresh(project: Project, store: Cache | None, language: str) -> Bench:
    codebase = codebase_of(project, store)
    ecosystem = next(each for each in ecosystems_of(codebase) if each.language == language)
    return Bench(codebase, ecosystem, interests(codebase, ecosystem.is_test_code))


def codebase_of(project: Project, store: Cache | None) -> Codebase:
    codebase = Codebase(project, {".py": FrontEnd("python", scan, read), **FRONT_ENDS}, store)
    plugin: PythonPlugin = ChromaInPython(codebase)
    codebase.provide(PythonPlugin, plugin)
    return codebase


def ecosystems_of(codebase: Codebase) -> list[Ecosystem]:
    if not codebase.sources("javascript"):
        return [PythonEcosystem(codebase)]
    # These are slow to import.
    from chroma_lint.chroma.javascript.plugin import ChromaInJavaScript
    from chroma_lint.javascript.plugin import JavaScriptPlugin
    from chroma_lint.javascript.runners.ecosystem import JavaScriptEcosystem

    plugin: JavaScriptPlugin = ChromaInJavaScript(codebase)
    codebase.provide(JavaScriptPlugin, plugin)
    return [PythonEcosystem(codebase), JavaScriptEcosystem(codebase)]
