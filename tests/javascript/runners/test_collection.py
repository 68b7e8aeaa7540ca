"""The code that chroma-lint says a runner runs is the code that the runner does run.

In a file of `layouts/`, `== TITLE` starts a project and `-- PATH` one of its files. `HIT` builds a client that notes
its place. The real `npm test` has to build exactly those that are called violations. `MAYBE` is the same, for code that
has to come out as unproven.
"""

import json
import re
from pathlib import Path

import pytest

from tests.javascript.runners.real_runs import run
from tests.javascript.runners.scenario import report_on
from tests.support.command import write
from tests.support.node import node_modules

RECORDER = """
exports.ChromaClient = class {
  constructor({ place }) { require("node:fs").appendFileSync(process.env.HITS, place + "\\n"); }
};
"""


def layouts():
    for file in sorted(Path(__file__).with_name("layouts").glob("*.txt")):
        for block in re.split(r"^== ", file.read_text(), flags=re.M)[1:]:
            title, *parts = re.split(r"^-- (.*)\n", block, flags=re.M)
            yield pytest.param(dict(zip(parts[::2], parts[1::2], strict=True)), id=f"{file.stem}: {title.strip()}")


def with_clients(path, text):
    lines = [
        re.sub("HIT|MAYBE", f'new ChromaClient({{ place: "{path}:{number}" }})', line)
        for number, line in enumerate(text.splitlines(), 1)
    ]
    if not re.search("HIT|MAYBE", text):
        return text
    if re.search(r"^(import|export) ", text, flags=re.M):
        return "\n".join([*lines, 'import { ChromaClient } from "recorder";'])
    return 'const { ChromaClient } = require("recorder"); ' + "\n".join(lines)


def places_of(word, files):
    lines = ((path, *numbered) for path, text in files.items() for numbered in enumerate(text.splitlines(), 1))
    return {f"{path}:{number}" for path, number, line in lines if word in line}


@pytest.mark.parametrize("files", list(layouts()))
def test_collection_matches_the_real_runner(files, tmp_path, monkeypatch):
    root = write(tmp_path / "project", {path: with_clients(path, text) for path, text in files.items()})
    monkeypatch.chdir(root)
    verdicts = {f"{site['path']}:{site['line']}": site["verdict"] for site in report_on(".")["sites"]}

    write(root, {"node_modules/recorder/index.js": RECORDER, "node_modules/recorder/package.json": "{}"})
    for package in node_modules().iterdir():
        if package.name == ".bin" or not package.name.startswith("."):
            (root / "node_modules" / package.name).symlink_to(package)
    scripts = json.loads(files["package.json"])["scripts"]
    line = " && ".join(f"npm run --silent {name}" for name in scripts if name.startswith("test"))
    done = run(root, line, HITS=str(tmp_path / "hits"))
    assert done.returncode == 0, done.stdout + done.stderr

    built, doubtful = set((tmp_path / "hits").read_text().split()), places_of("MAYBE", files)
    expected = {place: "violation" if place in built else "unreached" for place in places_of("HIT", files)}
    assert verdicts == expected | dict.fromkeys(doubtful, "unproven")
