"""The code blocks of the manual, so that tests follow what it says."""

import re

from tests.support.command import REPOSITORY


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```$", (REPOSITORY / "docs" / page).read_text(), re.M | re.S)
    assert found
    return found
