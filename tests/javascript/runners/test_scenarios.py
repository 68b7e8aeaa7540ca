import pytest

from chroma_lint.proof import run as runs
from tests.javascript.runners.scenario import SCENARIOS, outcome_of


@pytest.mark.parametrize("scenario", SCENARIOS, ids=str)
def test_outcome(scenario, tmp_path):
    assert outcome_of(scenario.unpack(tmp_path)) == scenario.outcome


@pytest.mark.parametrize("scenario", [each for each in SCENARIOS if each.outcome in ("violation", "bypass")], ids=str)
def test_a_large_suite_misses_nothing(scenario, tmp_path, monkeypatch):
    """With no fuel to spare, only what the reach graph calls for is run."""
    monkeypatch.setattr(runs, "SPARE_FUEL", 0)
    assert outcome_of(scenario.unpack(tmp_path)) == scenario.outcome
