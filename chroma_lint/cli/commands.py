"""`chroma-lint check` and `chroma-lint sites`."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from chroma_lint.check import Options, check, record_baseline
from chroma_lint.cli.fixing import apply_fixes, print_fixes
from chroma_lint.cli.terminal import output_style, progress_line, tell
from chroma_lint.project.cache import MemoryCache
from chroma_lint.project.config import shown
from chroma_lint.project.tables import CannotCheck
from chroma_lint.report.github import render_annotations, render_job_summary
from chroma_lint.report.json_format import render_json
from chroma_lint.report.outcome import Outcome
from chroma_lint.report.sarif import render_sarif
from chroma_lint.report.selection import Choice
from chroma_lint.report.sites import render_sites
from chroma_lint.report.style import counted
from chroma_lint.report.text import render_concise, render_text


def run_check(arguments: Namespace) -> int:
    if arguments.diff and (arguments.write_baseline or arguments.format != "text"):
        raise CannotCheck("--diff prints only a patch, so it can't go with --write-baseline or --format.")
    options = replace(
        analysis_options(arguments),
        choice=Choice(tuple(arguments.select), tuple(arguments.ignore), tuple(arguments.enable)),
        memory=MemoryCache() if arguments.fix or arguments.diff else None,
        baseline=arguments.baseline,
        baseline_may_be_missing=arguments.write_baseline,
        every_test=arguments.write_baseline,
    )
    outcomes = check_with_progress(arguments.paths, options)
    for code in sorted({code for outcome in outcomes for code in outcome.selection.dormant}):
        tell(f"chroma-lint: {code} is selected but didn't run: it is opt-in, so add --enable {code}.")

    if arguments.diff:
        print_fixes(outcomes, options)
        return _status(outcomes)
    if arguments.fix:
        outcomes = apply_fixes(outcomes, options) or check_with_progress(arguments.paths, options)
    if arguments.write_baseline:
        _write_baselines(outcomes)
        return 0
    sys.stdout.write(_render(outcomes, arguments))
    if arguments.format == "github" and (summary := os.environ.get("GITHUB_STEP_SUMMARY")):
        with open(summary, "a", encoding="utf-8") as file:
            file.write(render_job_summary(outcomes))
    return _status(outcomes)


def run_sites(arguments: Namespace) -> int:
    outcomes = check_with_progress(arguments.paths, replace(analysis_options(arguments), all_worlds=True))
    sys.stdout.write(render_json(outcomes) if arguments.format == "json" else render_sites(outcomes, output_style()))
    for outcome in outcomes:
        for finding in outcome.findings:
            if finding.code == "CHR901":
                tell(f"chroma-lint: sites may be missing: {outcome.shown(finding.place.path)}: {finding.message}")
    return 0


def analysis_options(arguments: Namespace) -> Options:
    return Options(all_code=arguments.all_code, use_cache=not arguments.no_cache, jobs=arguments.jobs)


def check_with_progress(paths: Sequence[Path], options: Options) -> list[Outcome]:
    with progress_line() as progress:
        return check(paths or [Path()], replace(options, progress=progress))


def _render(outcomes: Sequence[Outcome], arguments: Namespace) -> str:
    if arguments.format == "text":
        return render_text(outcomes, replace(output_style(), full_traces=arguments.full_traces))
    if arguments.format == "concise":
        return render_concise(outcomes, output_style())
    return {"json": render_json, "sarif": render_sarif, "github": render_annotations}[arguments.format](outcomes)


def _write_baselines(outcomes: Sequence[Outcome]) -> None:
    recorded: Counter[Path] = Counter()
    for outcome in outcomes:
        recorded[outcome.baseline.file] += record_baseline(outcome)
    for file, number in recorded.items():
        print(output_style()(f"Recorded {counted(number, 'finding')} in {shown(file)}."))


def _status(outcomes: Sequence[Outcome]) -> int:
    return 1 if any(outcome.findings for outcome in outcomes) else 0
