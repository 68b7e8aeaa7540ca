"""What code without a model may do leaves a site unproven, and only a path that surely exists is a violation."""

from pathlib import Path

import pytest

from tests.support.tables import assert_findings, cases_in


@pytest.mark.parametrize("case", cases_in(Path(__file__).parent))
def test_the_findings(case, here, any_size):
    assert_findings(case, here)
