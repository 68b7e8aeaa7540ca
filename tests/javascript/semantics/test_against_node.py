"""Node judges the interpreter: what a real run shows must be what the analysis gives, or among it."""

import json

import pytest

from tests.javascript.semantics.snippet import interpret, read_snippets, run_under_node

CASES = read_snippets()


@pytest.fixture(scope="module")
def real_runs(tmp_path_factory):
    return run_under_node(CASES, tmp_path_factory.mktemp("snippets"))


@pytest.mark.parametrize("name", CASES)
def test_snippet(name, real_runs):
    result = interpret(CASES[name])
    assert result.gaps == []
    for real in real_runs[name]:
        assert real
        if name.startswith("undecided"):
            assert result.covers(result.answers, real), f"{result.shown} leaves out {real}"
        else:
            assert list(map(json.dumps, result.shown)) == list(map(json.dumps, real))
