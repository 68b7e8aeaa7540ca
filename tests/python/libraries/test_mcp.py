import pytest

from tests.support.interpreting import interpret


@pytest.mark.parametrize(
    "lines",
    [
        "from mcp.server.fastmcp import FastMCP\n{}\nserver.call_tool('add', {{'name': 'a'}})",
        "from fastmcp import Client, FastMCP\n{}\nwith Client(server) as c:\n    c.call_tool('add', {{'name': 'a'}})",
    ],
)
def test_only_the_tool_that_is_named_runs(lines):
    tools = """
server, result = FastMCP("notes"), []

@server.tool()
def add(name: str, shelf: str = "main"):
    result.append([name, shelf])

@server.tool(name="wipe")
def other():
    result.append("wipe")
"""
    assert interpret(lines.format(tools)).reveal() == [["a", "main"]]


def test_combined_lifespans_start_in_turn_and_end_in_reverse(agrees):
    source = """
        from contextlib import asynccontextmanager
        from fastapi import FastAPI
        from fastapi.testclient import TestClient
        from fastmcp import FastMCP
        from fastmcp.server.lifespan import lifespan
        from fastmcp.utilities.lifespan import combine_lifespans
        result = []

        def stage(name):
            async def run(owner):
                result.append(name)
                yield {name: True}
                result.append(f"{name} ends")
            return run

        server = FastMCP("notes", lifespan=lifespan(stage("store")) | lifespan(stage("cache")))

        @server.tool
        def wipe():
            result.append("wiped")

        tools = server.http_app()
        app = FastAPI(lifespan=combine_lifespans(asynccontextmanager(stage("web")), tools.lifespan))
        app.mount("/tools", tools)
        with TestClient(app):
            result.append("test")
    """
    agrees(source, ["web", "store", "cache", "test", "cache ends", "store ends", "web ends"], heavy="fastmcp")
