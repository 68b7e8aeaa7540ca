import pytest

from tests.javascript.scenario import SCENARIOS, outcome_of


@pytest.mark.parametrize("scenario", SCENARIOS, ids=str)
def test_outcome(scenario, tmp_path):
    assert outcome_of(scenario.unpack(tmp_path)) == scenario.outcome
