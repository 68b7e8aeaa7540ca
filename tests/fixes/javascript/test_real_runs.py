"""A fixed JavaScript project, under its real runner and against a real server."""

import json

import pytest

from tests.support.command import write
from tests.support.fixing import codes, cured, fix, run
from tests.support.node import link_node_modules

BODY = """
const client = new ChromaClient({ host: "127.0.0.1", port: PORT });
const add = (name) => client.getOrCreateCollection({ name, embeddingFunction: null });
"""
MODULE = f'import {{ ChromaClient }} from "chromadb";\n{BODY}export {{ add }};\n'
COMMON = f'const {{ ChromaClient }} = require("chromadb");\n{BODY}module.exports = {{ add }};\n'
CASE = 'test("adds", async () => {\n  await Promise.all([add("one"), add("two")]);\n});\n'
REQUIRING = f'const {{ add }} = require("../src/store.js");\n\n{CASE}'


def importing(runner, **more):
    test = f'import {{ test }} from "{runner}";\nimport {{ add }} from "../src/store.js";\n\n{CASE}'
    return {"src/store.js": MODULE, "test/a.test.js": test, **manifest(runner, type="module", **more)}


def requiring(runner, **more):
    test = REQUIRING.replace("test(", "it(")
    return {"src/store.js": COMMON, "test/a.test.js": test, **manifest(runner, **more)}


def manifest(runner, **more):
    return {"package.json": json.dumps({"devDependencies": {runner: "*", "chromadb": "^3.5.0"}, **more}, indent=2)}


VITEST, JEST, MOCHA = (["node_modules/.bin/vitest", "run"], ["node_modules/.bin/jest"], ["node_modules/.bin/mocha"])
PLAYWRIGHT = ["node_modules/.bin/playwright", "test"]
NAMED = {"test/playwright.config.unit.mjs": "export default {};\n"}
# The files, the commands that run the tests, and the files that the flag takes.
PROJECTS = {
    "vitest": (importing("vitest"), [VITEST], ["vitest.config.mjs"]),
    "vitest in vite's configuration": (
        importing("vitest") | {"vite.config.js": "export default {\n  test: {\n    globals: true,\n  },\n};\n"},
        [VITEST],
        ["vite.config.js"],
    ),
    "jest": (requiring("jest") | {"jest.config.js": "module.exports = {};\n"}, [JEST], ["jest.config.js"]),
    "jest in package.json": (
        requiring("jest", jest={"rootDir": "test"}),
        [JEST],
        ["package.json", "set-test-mode.cjs"],
    ),
    "jest with a set-up file that connects": (
        requiring("jest", jest={"setupFilesAfterEnv": ["./test/setup.js"]})
        | {"test/setup.js": REQUIRING.replace('test("adds", ', "beforeAll("), "test/a.test.js": 'it("a", () => {});'},
        [JEST],
        ["package.json", "set-test-mode.cjs"],
    ),
    "mocha": (requiring("mocha"), [MOCHA], [".mocharc.cjs"]),
    "node": (
        importing("node:test"),
        [["node", "--test", "test/a.test.js"]],
        ["test/a.test.js", "test/set-test-mode.js"],
    ),
    "playwright by a script": (
        importing("@playwright/test", scripts={"test": f"playwright test -c {min(NAMED)}"}) | NAMED,
        [PLAYWRIGHT, [*PLAYWRIGHT, "-c", min(NAMED)]],
        ["playwright.config.mjs", min(NAMED)],
    ),
}
PRODUCTION = ["node", "-e", 'import("./src/store.js").then((store) => store.add("real"))']


def on(server, files):
    return {path: text.replace("PORT", str(server.port)) for path, text in files.items()}


@pytest.mark.parametrize("name", PROJECTS)
def test_tests_move_and_production_stays(here, server, name):
    files, commands, set_up = PROJECTS[name]
    edited = cured(here, on(server, files))
    assert sorted(edited) == sorted([*set_up, "src/store.js", "src/withTestDatabase.js"])
    link_node_modules(here)
    run(here, *PRODUCTION, UNIT_TEST_MODE="false")
    assert server.databases() == ["default_database"]
    for command in commands:
        run(here, *command)
    assert (server.contents(), server.contents("unit_test")) == ({"real": []}, {"one": [], "two": []})


@pytest.mark.parametrize(
    "options",
    ['{ path: "http://127.0.0.1:PORT" }', '{ host: "127.0.0.1", port: PORT, tenant: "", database: "notes_test" }'],
)
def test_other_options(here, server, options):
    store = MODULE.replace('{ host: "127.0.0.1", port: PORT }', options)
    cured(here, on(server, importing("node:test") | {"src/store.js": store}))
    link_node_modules(here)
    run(here, "node", "--test", "test/a.test.js")
    assert server.contents() == {}


def test_only_the_flag_is_missing(here, server):
    server.admin().create_database("notes_test")
    switch = 'PORT, database: process.env.UNIT_TEST_MODE === "1" ? "notes_test" : undefined'
    edited = cured(here, on(server, importing("vitest") | {"src/store.js": MODULE.replace("PORT", switch)}))
    assert list(edited) == ["vitest.config.mjs"]
    link_node_modules(here)
    run(here, *VITEST)
    assert (server.contents(), len(server.contents("notes_test"))) == ({}, 2)


def test_a_client_in_a_test_needs_no_flag(here, server):
    test = f'import {{ test }} from "node:test";\n{MODULE}{CASE}'
    edited = cured(here, on(server, {"test/a.test.mjs": test}))
    assert "UNIT_TEST_MODE" not in "".join(edited.values())
    link_node_modules(here)
    run(here, "node", "--test", "test/a.test.mjs")
    assert (server.contents(), len(server.contents("unit_test"))) == ({}, 2)


def test_typescript_and_a_test_that_mocks_the_client(here, server):
    mocking = (
        'import { expect, test, vi } from "vitest";\nimport { add } from "../src/store.js";\n\n'
        'vi.mock("chromadb", () => ({ ChromaClient: class { getOrCreateCollection = async () => 1; } }));\n'
        'test("mocked", async () => expect(await add("a")).toBe(1));\n'
    )
    files = importing("vitest") | {
        "src/store.ts": MODULE.replace("(name)", "(name: string)"),
        "test/b.test.ts": mocking,
    }
    del files["src/store.js"]
    files["test/a.test.ts"] = files.pop("test/a.test.js")
    assert "options: Options" in cured(here, on(server, files))["src/withTestDatabase.ts"]
    link_node_modules(here)
    run(here, *VITEST)
    assert (server.contents(), len(server.contents("unit_test"))) == ({}, 2)


def test_the_files_own_style_is_kept(here):
    store = (
        "\ufeffimport {ChromaClient} from 'chromadb' // é\r\n\r\n"
        "export function add() {\r\n\treturn new ChromaClient()\r\n}\r\n"
    )
    edited = cured(here, importing("vitest") | {"src/store.js": store})
    assert edited["src/store.js"] == store.replace(
        "é\r\n", "é\r\nimport {withTestDatabase} from './withTestDatabase.js'\r\n"
    ).replace("new ChromaClient()", "withTestDatabase({}, (options) => new ChromaClient(options))")
    assert "\n\tconst client = open({...options, tenant, database})\n" in edited["src/withTestDatabase.js"]


def test_a_wrapper_is_declined(here):
    store = (
        'import { Chroma } from "@langchain/community/vectorstores/chroma";\n'
        'export const add = (name) => Chroma.fromTexts([name], [], {}, { url: "http://db:8000" });\n'
    )
    write(here, importing("vitest") | {"src/store.js": store})
    assert "hand it over" in fix(here).declined[0][1]
    assert codes(here) == ["CHR001"]


def test_the_flag_is_never_set_in_a_file_that_production_loads(here):
    write(here, importing("node:test") | {"src/store.js": MODULE.replace("PORT", "1")})
    write(here, {"src/index.js": 'import "../test/a.test.js";\n'})
    assert "production may run" in fix(here).declined[0][1]
