"""The application's code is called although no line of the test or of the application says so there."""

import json

import pytest

from tests.support.command import command, write

PROJECT = {
    "package.json": '{"scripts": {"test": "jest"}, "devDependencies": {"jest": "29", "chromadb": "3"}}',
    "db.js": 'const { ChromaClient } = require("chromadb");\n'
    'exports.connect = () => new ChromaClient({ host: "c", database: process.env.DB || "default_database" });\n',
}
HANDLERS = {
    "a signal": 'process.on("SIGINT", () => connect())',
    "a server": 'require("http").createServer(() => connect()).listen(1)',
    "a watcher": 'require("fs").watch(".", () => connect())',
}
OTHERS = {
    "a loop leaves a generator": "for (const x of (function* () { try { yield 1; } finally { connect(); } })()) break",
    "an address is refused": 'try { new URL("x"); } catch { connect(); }',
    "a comparison runs a getter": "expect({ get client() { return connect(); } }).toEqual({})",
}


def verdict(here, body):
    write(here, PROJECT | {"a.test.js": f'const {{ connect }} = require("./db");\ntest("a", () => {{ {body}; }});\n'})
    (site,) = json.loads(command("check", "--format=json", "--no-cache").out)["sites"]
    return site["verdict"]


@pytest.mark.parametrize("handler", HANDLERS.values(), ids=HANDLERS)
@pytest.mark.parametrize(("afterwards", "expected"), [("", "proven"), ("delete process.env.DB", "unproven")])
def test_a_handler_outlives_the_variable(handler, afterwards, expected, here, any_size):
    assert verdict(here, f'process.env.DB = "unit_test"; {handler}; {afterwards}') == expected


@pytest.mark.parametrize("body", OTHERS.values(), ids=OTHERS)
def test_the_client_is_reached(body, here, any_size):
    assert verdict(here, body) in ("violation", "unproven")
