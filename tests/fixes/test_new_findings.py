"""An edit is declined for a finding that it brings, unless that only says where the steps now run out."""

import pytest

from chroma_lint.fixes.proof import Snapshot, side_effect
from chroma_lint.proof.records import TOO_MANY_ORDERS, TOO_MANY_TESTS
from chroma_lint.results import Finding, Place, Visit
from chroma_lint.rules.not_analysed import DELETIONS

PLACE = Place("store.py", 1)


def doubt(reason):
    return Finding("CHR002", PLACE, reason, "", visits=(Visit("test_a", (), "unproven", reason, (), unfinished=1),))


@pytest.mark.parametrize(
    ("finding", "lenient", "is_declined"),
    [
        (Finding("CHR901", PLACE, "", "", subject=DELETIONS), [], False),
        (Finding("CHR901", PLACE, "", ""), [], True),
        (doubt(TOO_MANY_ORDERS), [("other.py", 0)], False),
        (doubt(TOO_MANY_ORDERS), [], True),
        (doubt(TOO_MANY_TESTS), [("other.py", 0)], True),
    ],
)
def test_which_ones_decline_it(finding, lenient, is_declined):
    objection = side_effect(Snapshot({}, {}, ()), Snapshot({}, {}, (finding,)), lenient)

    assert (objection is not None) is is_declined
