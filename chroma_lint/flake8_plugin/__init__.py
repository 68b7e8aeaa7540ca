"""The flake8 plugin.

flake8 asks about one file at a time, in several workers, but the analysis is of a whole project. A worker that waited
for it would hold up flake8's own checks. So the plugin wraps the method that runs all the workers: the analysis runs
beside them, once, in a child process whose failure can't take flake8 down, and its reports join theirs at the end.
"""

from __future__ import annotations

import multiprocessing
import os
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from flake8.checker import Manager
from flake8.style_guide import Decision, StyleGuideManager
from flake8.utils import stdin_get_value

from chroma_lint import __version__
from chroma_lint.flake8_plugin.child import Request, in_child
from chroma_lint.rules.catalog import RULES

_HOSTS = 100
_run_workers = Manager.run


class Plugin:
    name = "chroma-lint"
    version = __version__

    is_managed = False
    """Whether flake8's manager is at work, and will be handed the reports."""

    def __init__(self, tree: object, filename: str, options: Namespace) -> None:
        """Asking for `tree` is what makes flake8 call a plugin once for each file."""
        self._filename, self._options = filename, options

    @classmethod
    def parse_options(cls, options: Namespace) -> None:
        Manager.run = _run_beside_workers  # type: ignore[method-assign, assignment]

    def run(self) -> Iterator[tuple[int, int, str, type[Any]]]:
        """Reports only to a program that checks a file without flake8's manager."""
        if not self.is_managed and multiprocessing.parent_process() is None:
            with in_child(_request(self._options, [self._filename], [self._filename])) as wait:
                for reports in wait().reports.values():
                    for code, line, column, text, _ in reports:
                        yield line, column, f"{code} {text}", type(self)


def _run_beside_workers(manager: Manager) -> None:
    options = manager.options
    with in_child(_request(options, options.filenames or ["."], manager.filenames)) as wait:
        Plugin.is_managed = True
        try:
            _run_workers(manager)
        finally:
            Plugin.is_managed = False
        answer = wait()
    for name, results, _ in manager.results:
        results += [
            (code, line, column, text, source)
            for code, line, column, text, source in answer.reports.get(os.path.abspath(name), ())
        ]
    if answer.unplaced:
        _tell_without_flake8(answer.unplaced, options)


def _style_guides(options: Namespace) -> StyleGuideManager:
    no_formatter: Any = None  # Deciding on a code prints nothing.
    return StyleGuideManager(options, no_formatter)


def _request(options: Namespace, paths: Sequence[str], names: Sequence[str]) -> Request:
    """`names` are the files that flake8 makes of the paths."""
    guides = _style_guides(options)

    def named(path: str) -> str:
        return os.path.abspath(options.stdin_display_name or "stdin" if path == "-" else path)

    def shows_chr901(file: str) -> bool:
        return guides.style_guide_for(file).should_report_error("CHR901") is Decision.Selected

    files = sorted(set(map(named, names)))
    return Request(
        paths=[named(path) for path in paths],
        files=files,
        hosts=list(islice(filter(shows_chr901, files), _HOSTS)) or files[:_HOSTS],
        codes=[code for code in RULES if guides.decider.decision_for(code) is Decision.Selected],
        buffers={named("-"): stdin_get_value()} if "-" in names else {},
        disable_noqa=options.disable_noqa,
        jobs=None if options.jobs.is_auto else max(options.jobs.n_jobs, 1),
    )


def _tell_without_flake8(lines: list[str], options: Namespace) -> None:
    """No file that flake8 shows to plugins can carry these. They must not end in a clean exit."""
    if options.exit_zero or _style_guides(options).decider.decision_for("E999") is Decision.Selected:
        print(*lines, sep="\n", file=sys.stderr)  # flake8 reports what it can't read or parse by itself.
        return
    print(*lines, sep="\n")
    raise SystemExit(1)
