import sys

import pytest

from benchmarks.scaling import DIRECTIONS
from tests.support.command import LEAK, REPOSITORY, process, reported, write


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_a_growing_project_has_one_leak(here, direction):
    write(here, DIRECTIONS[direction][0](20))
    assert reported() == ["store.py:5: CHR001"]


def test_the_peers_run_on_a_copy(here):
    run = process(sys.executable, "-m", "benchmarks.peers", write(here, LEAK), "--rounds=1", cwd=REPOSITORY)
    assert [row.split(" | ")[0] for row in run.out.splitlines()[2:]] == ["| cold", "| warm", "| warm, one file edited"]
    assert {path.name: path.read_text() for path in here.iterdir()} == LEAK
