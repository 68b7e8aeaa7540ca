"""Real runs judge the analysis."""

import shutil
from pathlib import Path

import pytest

from tests.javascript.runners.real_runs import DEFAULT, PLAIN, recorder, run, script_of
from tests.javascript.runners.scenario import SCENARIOS, outcome_of, report_on
from tests.support.chroma_server import chroma_server
from tests.support.node import link_node_modules

FIXTURES = Path(__file__).parents[3] / "fixtures"


@pytest.mark.parametrize("scenario", [each for each in SCENARIOS if each.is_runnable], ids=str)
def test_no_run_contradicts_a_verdict(scenario, tmp_path):
    with recorder() as server:
        root = scenario.unpack(tmp_path, server.server_port)
        outcome = outcome_of(root)
        link_node_modules(root)
        flagged = run(root, script_of(root) or PLAIN[scenario.runner], UNIT_TEST_MODE="true")
        assert flagged.returncode == 0, flagged.stdout + flagged.stderr
        if outcome == "unreached":
            assert server.namespaces == set()
        elif outcome != "unproven":
            assert (DEFAULT in server.namespaces) == (outcome == "violation")

        may_differ = script_of(root) or any("UNIT_TEST_MODE" in text for text in scenario.files.values())
        if may_differ and outcome not in ("violation", "unproven"):
            run(root, PLAIN[scenario.runner])
            assert (DEFAULT in server.namespaces) == (outcome == "bypass")


@pytest.mark.parametrize("name", sorted(path.name for path in FIXTURES.glob("js-*")))
def test_findings_are_the_expected_ones(name, here):
    shutil.copytree(FIXTURES / name, here, dirs_exist_ok=True)
    lines = Path("expected.txt").read_text().splitlines()
    found = [f"{each['path']}:{each['line']}: {each['code']}" for each in report_on(".")["findings"]]
    assert found == [line for line in lines if not line.startswith("#")]


@pytest.mark.parametrize(
    ("name", "through_script", "orphans"),
    [
        ("js-default-database", True, 1),
        ("js-npx-bypass", True, 0),
        ("js-npx-bypass", False, 1),
        ("js-default-database-cured", True, 0),
        ("js-default-database-cured", False, 0),
    ],
)
def test_what_a_run_leaves_in_production(name, through_script, orphans, tmp_path):
    root = shutil.copytree(FIXTURES / name, tmp_path / "project")
    link_node_modules(root)
    with chroma_server(tmp_path / "server") as server:
        done = run(root, script_of(root) if through_script else PLAIN["playwright"], CHROMA_PORT=str(server.port))
        assert done.returncode == 0, done.stdout + done.stderr
        assert len(server.contents()) == orphans
        assert len(server.databases()) == 2 - orphans
