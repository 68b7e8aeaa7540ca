import json

import pytest

from chroma_lint.javascript.runners.session import Session
from tests.javascript.runners.scenario import report_on
from tests.support.command import write

STORE = """import { ChromaClient } from "chromadb";
export const open = () => new ChromaClient({ database: process.env.UNIT_TEST_MODE ? "a_test" : undefined });
"""


def project(root, second):
    scripts = {"test": "vitest run -c a.config.js", "test:unit": "vitest run -c b.config.js"}
    uses_store = 'import { test } from "vitest";\nimport { open } from "./store.js";\ntest("opens", () => open());\n'
    files = {
        "package.json": json.dumps({"type": "module", "scripts": scripts, "devDependencies": {"vitest": "*"}}),
        "a.config.js": "export default { test: {} };\n",
        "b.config.js": second,
        "unset.js": "delete process.env.UNIT_TEST_MODE;\n",
        "store.js": STORE,
        "a.test.js": 'import { test } from "vitest";\ntest("passes", () => {});\n',
        "b.test.js": uses_store,
        "c.test.js": uses_store,
    }
    return write(root, files)


@pytest.mark.parametrize("first", ["", '\nprocess.env.UNIT_TEST_MODE = "true";\n'])
def test_a_file_that_two_configurations_run_alike_is_followed_once(first, tmp_path, monkeypatch):
    started, go = set(), Session.go

    def watched(session, job, *rest):
        started.add((session.launch.config, *job.files))
        return go(session, job, *rest)

    monkeypatch.setattr(Session, "go", watched)
    project(tmp_path, first + 'export default { test: { reporters: ["dot"] } };\n')
    report_on(write(tmp_path, {"a.config.js": first + "export default { test: {} };\n"}))
    assert sorted(file for config, file in started if config) == ["a.test.js", "a.test.js", "b.test.js", "c.test.js"]


@pytest.mark.parametrize(
    "second",
    [
        'export default { test: { setupFiles: ["./unset.js"] } };',
        'export default { test: { globalSetup: ["./unset.js"] } };',
        'export default { test: { env: { UNIT_TEST_MODE: "" } } };',
        'import "./unset.js";\nexport default {};',
        '\nprocess.env.UNIT_TEST_MODE = "";\nexport default {};',
        'Object.assign(process.env, { ["UNIT_TEST" + "_MODE"]: "" });\nexport default {};',
    ],
)
def test_a_configuration_that_differs_has_its_own_run(second, tmp_path):
    assert [site["verdict"] for site in report_on(project(tmp_path, second))["sites"]] == ["violation"]


def launches_that_run(root, monkeypatch, path):
    started, go = set(), Session.go

    def watched(session, job, *rest):
        started.update([repr(session.launch)] if path in job.files else ())
        return go(session, job, *rest)

    monkeypatch.setattr(Session, "go", watched)
    assert [site["verdict"] for site in report_on(root)["sites"]] == ["violation"]
    return len(started)


TYPED = {
    "jest.config.js": 'require("dotenv").config();\nmodule.exports = { preset: "ts-jest" };\n',
    "inner/store.ts": 'import { ChromaClient } from "chromadb";\nexport const open = () => new ChromaClient();\n',
    "inner/a.test.ts": 'import { open } from "./store";\ntest("opens", () => open());\n',
    "inner/b.test.js": 'test("passes", () => {});\n',
    "package.json": '{"scripts": {"test": "jest"}}',
}
INNER = {"inner/package.json": '{"scripts": {"test": "jest"}}'}


@pytest.mark.parametrize(
    ("more", "launches"),
    [
        ({"package.json": '{"scripts": {"test": "jest", "test:unit": "jest --testPathIgnorePatterns=e2e"}}'}, 1),
        ({"package.json": '{"scripts": {"test": "jest", "test:unit": "jest --setupFiles=dotenv/config"}}'}, 2),
        (INNER, 1),
        (INNER | {"inner/babel.config.js": "module.exports = {};\n"}, 2),
    ],
)
def test_a_launch_that_only_picks_files_or_cannot_compile_them_adds_no_run(more, launches, tmp_path, monkeypatch):
    assert launches_that_run(write(tmp_path, TYPED | more), monkeypatch, "inner/a.test.ts") == launches
