"""Each `OPEN` in a layout is a client of its own. The violations must be the ones that the real runner builds."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.command import command, write

RECORDER = """import os, sys

def HttpClient(host):
    with open(os.environ["OPENED"], "a") as log:
        print(host, file=log)
"""


def layouts():
    text = Path(__file__).with_name("collection.layouts").read_text()
    parts = re.split(r"^=== (.*): (\w+)\n", text, flags=re.M)[1:]
    return [pytest.param(*parts[index + 1 : index + 3], id=parts[index]) for index in range(0, len(parts), 3)]


def files_of(layout):
    """The files, and the place of each client."""
    parts = re.split(r"^--- (.*)\n", layout, flags=re.M)[1:]
    files, places = {}, set()
    for path, text in zip(parts[::2], parts[1::2], strict=True):
        header = "import chromadb, os, unittest" if "unittest" in text else "import chromadb, os"
        lines = ([header] if "OPEN" in text else []) + text.splitlines()
        for number, line in enumerate(lines, 1):
            if "OPEN" in line:
                places.add(f"{path}:{number}")
                lines[number - 1] = line.replace("OPEN", f'chromadb.HttpClient("{path}:{number}")')
        files[path] = "\n".join([*lines, ""])
    return files, places


def opened_by(runner, project, outside):
    write(outside, {"chromadb.py": RECORDER, "opened": ""})
    environment = {"PYTHONPATH": str(outside), "OPENED": str(outside / "opened"), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    arguments = ["-p", "pytest_env.plugin", "-p", "no:cacheprovider"] if runner == "pytest" else ["discover"]
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    run = subprocess.run(
        [sys.executable, "-B", "-m", runner, *arguments], cwd=project, env=inherited | environment, capture_output=True
    )
    assert run.returncode == 0, run.stdout + run.stderr
    return set((outside / "opened").read_text().split())


@pytest.mark.parametrize(("runner", "layout"), layouts())
def test_the_same_code_runs(runner, layout, here, tmp_path):
    files, places = files_of(layout)
    write(here, files)
    sites = json.loads(command("check", "--format=json", "--no-cache").out)["sites"]
    violations = {f"{site['path']}:{site['line']}" for site in sites if site["verdict"] == "violation"}

    opened = opened_by(runner, here, tmp_path / "outside")

    assert set() < opened < places, "a layout needs code that runs and code that doesn't"
    assert violations == opened
