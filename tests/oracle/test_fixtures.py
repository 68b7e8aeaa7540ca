import re
import shutil
from pathlib import Path

import chromadb
import pytest

from tests.oracle import judge
from tests.oracle.runs import observe
from tests.oracle.search import analyse_directory
from tests.support.suites import run_suite

FIXTURES = Path(__file__).parents[2] / "fixtures"
NAMES = sorted(path.parent.name for path in FIXTURES.glob("*/expected.txt") if not path.parent.name.startswith("js-"))


def copy(name, directory):
    return shutil.copytree(FIXTURES / name, directory.resolve() / "project", ignore=shutil.ignore_patterns("data"))


def observe_fixture(server, root, live):
    flag = re.search(r"^# flag: (\w+)=(\w+)$", (root / "expected.txt").read_text(), re.MULTILINE)
    return observe(server, root, *(flag.groups() if flag else ("UNIT_TEST_MODE", "true")), live=live)


@pytest.mark.parametrize("name", NAMES)
def test_findings_are_the_expected_ones(name):
    lines = (FIXTURES / name / "expected.txt").read_text().splitlines()
    found = [f"{finding.place}: {finding.code}" for finding in analyse_directory(FIXTURES / name).findings]
    assert sorted(found) == sorted(line for line in lines if not line.startswith("#"))


@pytest.mark.parametrize("name", NAMES)
def test_no_run_contradicts_a_verdict(name, server, tmp_path):
    root = copy(name, tmp_path)
    analysis = analyse_directory(root)
    assert judge.disagreements(analysis, observe_fixture(server, root, live=False)) == []

    # Chroma's own stores, in one order only: this run may show less, but must show nothing more.
    live = observe_fixture(server, root, live=True)
    assert live.unmeant_crashes == []
    assert [each for each in judge.disagreements(analysis, live) if each.grade == judge.MISS] == []


@pytest.mark.parametrize(("name", "orphans"), [("default-database", 1), ("default-database-cured", 0)])
def test_what_plain_pytest_leaves_in_production(name, orphans, tmp_path):
    root = copy(name, tmp_path)
    assert run_suite(root).status == 0
    with chromadb.PersistentClient(root / "data/chroma") as production:
        assert [each.name[:5] for each in production.list_collections()] == ["test-"] * orphans


@pytest.mark.parametrize(("name", "noticed"), [("stubbed-contract", False), ("stubbed-contract-cured", True)])
def test_whether_the_contract_suite_notices_a_broken_adapter(name, noticed, tmp_path):
    root = copy(name, tmp_path)
    adapter = root / "notes/adapter.py"
    adapter.write_text(adapter.read_text().replace("n_results=", "limit="))
    assert run_suite(root).status == noticed
