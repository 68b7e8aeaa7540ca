"""Each kind of remedy is pasted as it is printed, and the suite is then run against real Chroma."""

import re

import pytest

from chroma_lint.rules.catalog import RULES
from tests.support.chroma_server import chroma_server
from tests.support.command import write
from tests.support.fixing import SUITE, codes, findings, python, run
from tests.support.node import link_node_modules

IMPORTS = "import contextlib\nimport os\nimport tempfile\n\nimport chromadb\n\n"
STORE = IMPORTS + "def connect(path=None):\n    return chromadb.{}\n"
SERVER = 'HttpClient("127.0.0.1", {}, {})'
SWITCHED = 'database="notes_test" if os.getenv("UNIT_TEST_MODE") else "default_database"'
SHOW = ("-c", "from app import store; print(store.connect().database)")


@pytest.fixture(scope="module")
def _running(tmp_path_factory):
    with chroma_server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def server(_running):
    _running.client().reset()
    return _running


def remedy(root, files):
    """The remedy, and the pieces of code in it."""
    write(root, files)
    (finding,) = findings(root)
    return finding.remedy, [
        code for code in re.findall(r"`(.+?)`", finding.remedy) if code not in ("--fix", "test-names")
    ]


def paste(root, files):
    write(root, files)
    assert codes(root) == []
    python(root, "-m", "pytest")
    assert not (root / "data").exists()


def conftest(*lines):
    return {"tests/conftest.py": IMPORTS + "\n".join(lines) + "\n"}


def test_a_directory_that_the_test_passes(here):
    test = "from app import store\n\n\ndef test_a({}):\n    store.connect({})\n"
    files = {"app/store.py": STORE.format("PersistentClient(path)"), "tests/test_store.py": test.format("", '"data"')}
    text, (value,) = remedy(here, SUITE | files)
    assert "tests/test_store.py:5" in text
    assert text.endswith("Or run `--fix`.")
    paste(here, {"tests/test_store.py": test.format("tmp_path", value)})


def test_a_directory_from_a_variable(here):
    text, (setting,) = remedy(here, SUITE | {"app/store.py": STORE.format('PersistentClient(os.getenv("A", "data"))')})
    assert "in a new tests/conftest.py" in text
    paste(here, conftest(setting))


def test_a_directory_that_production_names(here):
    store = STORE.format('PersistentClient("data")')
    _, (old, new, setting) = remedy(here, SUITE | {"app/store.py": store})
    paste(here, conftest(setting) | {"app/store.py": store.replace(old, new)})


def test_a_directory_that_production_computes(here):
    _, (start, setting) = remedy(here, SUITE | {"app/store.py": STORE.format('PersistentClient("da" + "ta")')})
    paste(here, conftest(setting) | {"app/store.py": STORE.format(f'PersistentClient({start} "da" + "ta")')})


@pytest.mark.parametrize("database", ["default_database", "notes"])
def test_a_server_that_production_names(here, server, database):
    if database == "notes":
        server.admin().create_database(database)
    store = STORE.format(SERVER.format(server.port, f'database="{database}"'))
    _, (argument, *set_up) = remedy(here, SUITE | {"app/store.py": store})
    paste(here, conftest(*set_up) | {"app/store.py": STORE.format(SERVER.format(server.port, argument))})
    assert "unit_test" in server.databases()
    assert python(here, *SHOW, UNIT_TEST_MODE="false") == f"{database}\n"


def test_a_database_from_a_variable(here, server):
    store = STORE.format(SERVER.format(server.port, 'database=os.getenv("DB", "default_database")'))
    _, set_up = remedy(here, SUITE | {"app/store.py": store})
    paste(here, conftest(*set_up))


def test_a_server_in_a_test_needs_no_flag(here, server):
    test = IMPORTS + "def test_a():\n    chromadb." + SERVER + "\n"
    text, (argument, creation) = remedy(here, {"tests/test_a.py": test.format(server.port, "")})
    assert "UNIT_TEST_MODE" not in text
    paste(here, conftest(creation) | {"tests/test_a.py": test.format(server.port, argument)})


def test_the_flag_and_then_the_database(here):
    store = STORE.format(f'PersistentClient("db", chromadb.Settings(allow_reset=True), {SWITCHED})')
    _, (command, flag) = remedy(here, SUITE | {"app/store.py": store})
    assert command == "pytest"
    _, (creation,) = remedy(here, conftest(flag) | {"chroma-lint.toml": 'enable = ["CHR007"]\n'})
    paste(here, conftest(flag, creation))


def test_a_server_behind_code_that_cannot_be_followed(here, server):
    store = STORE.format(SERVER.format(server.port, "{}"))
    test = {"tests/test_store.py": "from app import store\n\n\ndef test_a():\n    exec(str(id(store)))\n"}
    _, (argument, flag, _) = remedy(here, SUITE | test | {"app/store.py": store.format("")})
    paste(here, conftest(flag) | {"app/store.py": store.format(argument)})


def test_a_directory_behind_code_that_cannot_be_followed(here):
    store = STORE.format("PersistentClient(path)")
    test = (
        "from app import store\n\n\ndef test_a(tmp_path):\n    exec(str(id(store)))\n    store.connect(str(tmp_path))\n"
    )
    _, (comment, option) = remedy(here, SUITE | {"app/store.py": store, "tests/test_store.py": test})
    paste(
        here, {"app/store.py": f"{store.rstrip()}  {comment}\n", "pytest.ini": f"[pytest]\npythonpath = .\n{option}\n"}
    )


def test_a_library_that_takes_no_database_is_offered_none(here):
    store = "from crewai import Crew\n\n\ndef connect():\n    return Crew(memory=True)\n"
    test = "from app import store\n\n\ndef test_a():\n    exec(str(id(store)))\n"
    _, code = remedy(here, SUITE | {"app/store.py": store, "tests/test_store.py": test})
    assert code == ["# noqa: CHR002", "chroma_isolate = true"]


def test_javascript(here, server):
    store = (
        'import { AdminClient, ChromaClient } from "chromadb";\n// create\n'
        f'export const client = new ChromaClient({{ host: "127.0.0.1", port: {server.port}, /* database */ }});\n'
    )
    test = (
        'import { test } from "@playwright/test";\nimport { client } from "../store.mjs";\n'
        'test("a", () => client.createCollection({ name: "notes", embeddingFunction: null }));\n'
    )
    manifest = '{"scripts": {"test": "playwright test -c test/playwright.config.unit.mjs"}}'
    named = "test/playwright.config.unit.mjs"
    files = {"store.mjs": store, "test/a.spec.mjs": test, "package.json": manifest, named: "export default {};\n"}
    text, (argument, flag, export, creation) = remedy(here, files)
    assert f"and in {named}" in text
    write(here, {"store.mjs": store.replace("// create", creation).replace("/* database */", argument)})

    text, (command, *config) = remedy(here, {named: f"{flag}\n{export}\n"})
    assert (command, config) == ("npx playwright test", [flag, export])
    assert "in a new playwright.config.mjs" in text
    write(here, {"playwright.config.mjs": "\n".join(config)})
    assert codes(here) == []
    link_node_modules(here)
    run(here, "node_modules/.bin/playwright", "test")
    assert (server.contents(), server.contents("unit_test")) == ({}, {"notes": []})


def test_the_recipes_for_a_server_on_the_rules_page(here, server):
    page = RULES["CHR001"].page.partition("## Remedies")[2].replace("8000", str(server.port))
    store, set_up, script = re.findall(r"```\w+\n(.*?)```", page.replace("localhost", server.host), re.S)
    paste(here, SUITE | {"app/store.py": f"{store}connect = lambda: client\n", "tests/conftest.py": set_up})
    assert python(here, *SHOW, UNIT_TEST_MODE="false") == "default_database\n"

    server.admin().delete_database("unit_test")
    write(here, {"use.mjs": f'{script}await client.createCollection({{ name: "notes", embeddingFunction: null }});'})
    link_node_modules(here)
    run(here, "node", "use.mjs", UNIT_TEST_MODE="true")
    assert (server.contents(), server.contents("unit_test")) == ({}, {"notes": []})
