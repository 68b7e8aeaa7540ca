from pathlib import Path

import pytest

from tests.support.tables import assert_findings, cases_in


@pytest.mark.parametrize("case", cases_in(Path(__file__).parent))
def test_findings(case, here, any_size):
    assert_findings(case, here)
