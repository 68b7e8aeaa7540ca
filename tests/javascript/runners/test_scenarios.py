import pytest

from tests.javascript.runners.scenario import SCENARIOS, outcome_of
from tests.support.skipping import skip_eagerly


@pytest.mark.parametrize("scenario", SCENARIOS, ids=str)
def test_outcome(scenario, tmp_path):
    assert outcome_of(scenario.unpack(tmp_path)) == scenario.outcome


@pytest.mark.parametrize(
    "scenario", [each for each in SCENARIOS if each.outcome not in ("proven", "unreached")], ids=str
)
def test_a_large_suite_misses_nothing(scenario, tmp_path, monkeypatch):
    skip_eagerly(monkeypatch)
    assert outcome_of(scenario.unpack(tmp_path)) == scenario.outcome
