"""The oracle's own answers, on projects whose truth is plain to see. No analysis runs here."""

import pytest

from tests.oracle.generator import MENUS, generate, plainest
from tests.oracle.judge import true_findings
from tests.oracle.runs import observe
from tests.support.suites import write_files

SETS_THE_FLAG = [{"kind": "conftest"}]


def suite(*shapes):
    return [{"shape": shape, "call": "service", "file": "tests/test_a.py"} for shape in shapes]


def stub(write="assignment", place="conftest"):
    return [{"object": "magic-mock", "write": write, "place": place}]


@pytest.mark.parametrize(
    ("family", "choices", "codes"),
    [
        ("database", {}, ["CHR005"]),
        ("database", {"setups": SETS_THE_FLAG}, []),
        ("database", {"setups": [{"kind": "pytest-env"}]}, []),
        ("database", {"setups": [{"kind": "raises"}]}, []),
        ("database", {"setups": [{"kind": "stubs-chromadb"}], "pick": "ignored"}, []),
        ("database", {"setups": [{"kind": "autouse"}], "time": "constant"}, ["CHR005"]),
        ("database", {"pick": "inverted"}, ["CHR001", "CHR004"]),
        ("database", {"pick": "ignored", "production value": "named"}, ["CHR003"]),
        ("database", {"build": "switched-back"}, ["CHR001"]),
        # Both pass through the default namespace, whatever the flag is.
        ("database", {"build": "switched-back", "pick": "inverted"}, ["CHR001", "CHR004"]),
        ("database", {"build": "switched-late", "read": "truthy-default"}, ["CHR001", "CHR004"]),
        ("database", {"build": "async", "pick": "ignored"}, ["CHR001"]),
        ("database", {"build": "memory", "pick": "ignored"}, []),
        # The first leaks only when its second test runs alone, the other only when its tests swap places.
        ("database", {"holder": "lazy-global", "tests": suite("plain", "delenv")}, ["CHR001"]),
        ("database", {"tests": suite("plain", "removes-for-good")}, ["CHR001"]),
        ("path", {"setups": SETS_THE_FLAG}, []),
        ("path", {"test value": "beside-the-code"}, ["CHR001"]),
        ("stubs", {"stubs": stub()}, ["CHR101"]),
        ("stubs", {"stubs": stub("setdefault")}, ["CHR101"]),
        ("stubs", {"stubs": stub("if-missing")}, ["CHR101"]),
        ("stubs", {"stubs": stub("stand-in")}, ["CHR101"]),
        ("stubs", {"stubs": stub("removed")}, []),
        ("stubs", {"stubs": stub(place="later-module")}, []),
        ("stubs", {"stubs": stub(), "guards": [{"kind": "detects-mocks"}]}, []),
        ("stubs", {"stubs": stub(), "guards": [{"kind": "try-import"}]}, ["CHR102"]),
        ("stubs", {"stubs": stub(), "guards": [{"kind": "find-spec-mark"}]}, ["CHR102"]),
    ],
)
def test_truth(server, tmp_path, family, choices, codes):
    project = generate({**plainest(MENUS[family]), **choices})
    seen = observe(server, write_files(tmp_path.resolve() / "project", project.files), project.flag, project.word)
    assert seen.unmeant_crashes == []
    assert sorted(code for code, _ in true_findings(seen)[0]) == codes
