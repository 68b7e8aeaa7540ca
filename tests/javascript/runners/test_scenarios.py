import pytest

from chroma_lint.javascript.runners import schedule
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


@pytest.mark.parametrize("scenario", [each for each in SCENARIOS if "leaves" in str(each)], ids=str)
def test_a_file_that_has_no_steps_for_its_own_order_misses_nothing(scenario, tmp_path, monkeypatch, any_size):
    monkeypatch.setattr(schedule, "_STEPS_IN_ORDER", -1)
    assert outcome_of(scenario.unpack(tmp_path)) == scenario.outcome
