"""Writes a small project and runs its suite in a child process."""

import os
import subprocess
import sys
from dataclasses import dataclass
from xml.etree import ElementTree

from tests.support.command import write

_NOT_INHERITED = ("PYTEST_", "CHROMA_", "UNIT_TEST_MODE", "IS_PERSISTENT", "PERSIST_DIRECTORY")


@dataclass(frozen=True)
class SuiteRun:
    status: int
    output: str
    outcomes: dict
    """For each test's name: passed, failure, error or skipped."""
    messages: dict


def write_files(root, files):
    return write(root, {name: text.lstrip("\n") for name, text in files.items()})


def clean_environment(**more):
    inherited = {name: value for name, value in os.environ.items() if not name.upper().startswith(_NOT_INHERITED)}
    inherited["CHROMA_LINT_CACHE_DIR"] = os.environ["CHROMA_LINT_CACHE_DIR"]
    # The other plugins of the development environment take most of a small run's time.
    return {**inherited, "ANONYMIZED_TELEMETRY": "False", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", **more}


def pytest_command(*arguments):
    plugins = ["chroma-lint", *(["xdist"] if "-n" in arguments else [])]
    return [sys.executable, "-m", "pytest", *(f"-p{name}" for name in plugins), *arguments]


def run_suite(root, *arguments, **environment):
    report = root / "report.xml"
    report.unlink(missing_ok=True)
    done = subprocess.run(
        pytest_command(f"--junitxml={report}", *arguments),
        cwd=root,
        env=clean_environment(**environment),
        capture_output=True,
        text=True,
        timeout=600,
    )
    outcomes, messages = {}, {}
    for case in ElementTree.parse(report).iter("testcase") if report.exists() else ():
        outcomes[case.get("name")] = case[0].tag if len(case) else "passed"
        messages[case.get("name")] = case[0].text if len(case) else ""
    return SuiteRun(done.returncode, done.stdout + done.stderr, outcomes, messages)
