import json
import sys

import pytest

from benchmarks.robustness import survey
from benchmarks.scaling import DIRECTIONS
from chroma_lint.engine import ir
from chroma_lint.engine.expressions import EVALUATORS
from tests.support.command import LEAK, REPOSITORY, process, reported, write


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_a_growing_project_has_one_leak(here, direction):
    write(here, DIRECTIONS[direction][0](20))
    assert reported() == ["store.py:5: CHR001"]


def test_the_peers_run_on_a_copy(here):
    skipped = (f"--skip={word}" for word in ("flake8", "two cores", "diff", "after"))
    run = process(sys.executable, "-m", "benchmarks.peers", write(here, LEAK), "--rounds=1", *skipped, cwd=REPOSITORY)
    rows = [row.split(" | ")[0] for row in run.out.splitlines()[2:]]
    assert [row.partition(":")[0] for row in rows[:3]] == ["| test file edited", *["| application file edited"] * 2]
    assert rows[3] == "| warm", run.err
    assert {path.name: path.read_text() for path in here.iterdir()} == LEAK


def test_the_robustness_sweep_counts_an_internal_error(here, monkeypatch):
    write(here, {"a.py": "def f(x):\n    return not x\n", "b.js": "export function f(x) { return !x }\n"})
    monkeypatch.delenv("CHROMA_LINT_DEBUG", raising=False)
    assert (survey(here).functions, survey(here).errors.total()) == (2, 0)
    monkeypatch.setitem(EVALUATORS, ir.Not, lambda it, node: 1 / 0)
    assert survey(here).errors.total() == 2


@pytest.mark.parametrize("seed", range(3))
def test_mangled_code_causes_no_internal_error(here, seed):
    files = {}
    for language in ("python", "javascript"):
        for number, line in enumerate((REPOSITORY / f"fixtures/labelled-{language}.jsonl").read_text().splitlines()):
            files |= {f"{language}{number}/{path}": text for path, text in json.loads(line)["files"].items()}
    sources = {path: text for path, text in files.items() if not path.endswith(".toml")}
    tally = survey(write(here, sources), count=60, seed=seed, mangled=True)
    assert tally.examples == {}
    assert 0 < tally.unreadable < tally.files == 60
