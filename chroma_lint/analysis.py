"""The analysis of one project: the census, the runs, the verdicts and the rules, for each language."""

from __future__ import annotations

from collections.abc import Callable

from chroma_lint.chroma.python.plugin import ChromaInPython
from chroma_lint.chroma.reports import site_reports
from chroma_lint.engine.codebase import Codebase, FrontEnd, Store
from chroma_lint.engine.deep_stack import on_deep_stack
from chroma_lint.javascript.syntax.front_end import FRONT_ENDS
from chroma_lint.project.tree import Project
from chroma_lint.proof.ecosystem import Ecosystem
from chroma_lint.proof.survey import Survey
from chroma_lint.python.plugin import PythonPlugin
from chroma_lint.python.runners.ecosystem import PythonEcosystem
from chroma_lint.python.syntax.read import read
from chroma_lint.python.syntax.scan import scan
from chroma_lint.results import WORLDS, Analysis, Finding, SiteReport
from chroma_lint.rules.apply import apply_rules
from chroma_lint.rules.evidence import Evidence


def analyse(
    project: Project,
    *,
    all_worlds: bool = False,
    store: Store | None = None,
    progress: Callable[[str], None] | None = None,
    jobs: int | None = None,
) -> Analysis:
    """`all_worlds` adds to the sites' reports only; the findings are the same."""
    return on_deep_stack(lambda: _analyse(project, all_worlds, store, progress or (lambda text: None)))


def _analyse(project: Project, all_worlds: bool, store: Store | None, progress: Callable[[str], None]) -> Analysis:
    codebase = codebase_of(project, store)
    ecosystems = ecosystems_of(codebase)
    all_code = project.settings.all_code or not any(ecosystem.test_files() for ecosystem in ecosystems)
    findings: dict[object, Finding] = {}
    sites: list[SiteReport] = []
    words: list[str] = []
    internal_errors = set()
    for ecosystem in ecosystems:
        progress(f"looking for clients in {ecosystem.language}")
        survey = Survey(codebase, ecosystem, all_code=all_code, progress=progress)
        evidence = Evidence(survey)
        for finding in apply_rules(evidence):
            findings.setdefault((finding.code, finding.place, finding.subject), finding)
        words.append(survey.flag_word)
        internal_errors |= {gap.cause for gap in survey.finished.gaps if gap.is_internal_error}
        sites += site_reports(survey, evidence.judgements, WORLDS if all_worlds else WORLDS[:1])
    codebase.save()
    return Analysis(tuple(findings.values()), tuple(sites), len(internal_errors), words[0])


def codebase_of(project: Project, store: Store | None) -> Codebase:
    codebase = Codebase(project, {".py": FrontEnd("python", scan, read), **FRONT_ENDS}, store)
    codebase.provide(PythonPlugin, ChromaInPython(codebase))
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
