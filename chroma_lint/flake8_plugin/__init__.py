"""The flake8 plugin.

flake8 asks about one file at a time, in several workers, but the analysis is of a whole project. So it runs once,
before the workers start, in a child process whose failure can't take flake8 down. The workers only look up its reports.
"""

from __future__ import annotations

import atexit
import json
import multiprocessing
import os
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar

from flake8.discover_files import expand_paths
from flake8.style_guide import Decision, StyleGuideManager
from flake8.utils import stdin_get_value

from chroma_lint import __version__
from chroma_lint.flake8_plugin.child import Reports, Request, run_in_child
from chroma_lint.rules.catalog import RULES

_REPORTS_VARIABLE = "CHROMA_LINT_FLAKE8_REPORTS"
_HOSTS = 100


class Plugin:
    name = "chroma-lint"
    version = __version__

    _codes: ClassVar[list[str]] = []
    _reports: ClassVar[Reports] = {}

    def __init__(self, tree: object, filename: str) -> None:
        """Asking for `tree` is what makes flake8 call a plugin once for each file."""
        self._file = os.path.abspath(filename)

    @classmethod
    def parse_options(cls, options: Namespace) -> None:
        cls._reports = {}
        guides = _style_guides(options)
        cls._codes = [code for code in RULES if guides.decider.decision_for(code) is Decision.Selected]
        if not cls._codes or options.bug_report:
            return
        if multiprocessing.parent_process() is not None:
            # A worker that was spawned, not forked, parses the options again.
            if shared := os.environ.get(_REPORTS_VARIABLE):
                cls._reports = json.loads(Path(shared).read_bytes())
            return
        answer = run_in_child(_request(options, guides, cls._codes))
        if answer.unplaced:
            _tell_without_flake8(answer.unplaced, options, guides)
        cls._reports = answer.reports
        with suppress(OSError):  # Each spawned worker then asks for itself: slow, but nothing is lost.
            _share(answer.reports)

    def run(self) -> Iterator[tuple[int, int, str, type[Any]]]:
        if not self._codes:
            return
        reports = self._reports
        if self._file not in reports:  # flake8's Python API names its files after the options are parsed.
            files = [self._file]
            reports = run_in_child(Request(files, files, files, self._codes, buffers={})).reports
        for line, column, text in reports[self._file]:
            yield line, column - 1, text, type(self)


def _style_guides(options: Namespace) -> StyleGuideManager:
    no_formatter: Any = None  # Deciding on a code prints nothing.
    return StyleGuideManager(options, no_formatter)


def _request(options: Namespace, guides: StyleGuideManager, codes: list[str]) -> Request:
    def named(path: str) -> str:
        return os.path.abspath(options.stdin_display_name or "stdin" if path == "-" else path)

    def shows_chr901(file: str) -> bool:
        return guides.style_guide_for(file).should_report_error("CHR901") is Decision.Selected

    names = list(
        expand_paths(
            paths=options.filenames,
            stdin_display_name=options.stdin_display_name,
            filename_patterns=options.filename,
            exclude=(*options.exclude, *options.extend_exclude),
        )
    )
    files = sorted(set(map(named, names)))
    hosts = list(islice(filter(shows_chr901, files), _HOSTS)) or files[:_HOSTS]
    buffers = {named("-"): stdin_get_value()} if "-" in names else {}
    return Request([named(path) for path in options.filenames or ["."]], files, hosts, codes, buffers)


def _tell_without_flake8(lines: list[str], options: Namespace, guides: StyleGuideManager) -> None:
    """No file that flake8 shows to plugins can carry these. They must not end in a clean exit."""
    if options.exit_zero or guides.decider.decision_for("E999") is Decision.Selected:
        print(*lines, sep="\n", file=sys.stderr)  # flake8 reports what it can't read or parse by itself.
        return
    print(*lines, sep="\n")
    raise SystemExit(1)


def _share(reports: Reports) -> None:
    with tempfile.NamedTemporaryFile("w", prefix="chroma-lint-", suffix=".json", delete=False) as file:
        json.dump(reports, file)
    os.environ[_REPORTS_VARIABLE] = file.name
    atexit.register(Path(file.name).unlink, missing_ok=True)
