"""What a library without a model can get at, of the values that it is handed."""

from pathlib import Path

import pytest

from tests.support.tables import assert_findings, cases_in


@pytest.mark.parametrize("case", cases_in(Path(__file__).parent))
def test_the_way_to_the_client_is_not_lost(case, here, any_size):
    assert_findings(case, here)
