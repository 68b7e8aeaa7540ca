import pytest

from tests.support.interpreting import UNKNOWN, OneOf, interpret

PARSER = """
    import argparse, pathlib, sys
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument("-v", action="count", default=0)
    parser = argparse.ArgumentParser(description="A tool", parents=[shared])
    parser.add_argument("--data-dir", "-d", default="./data")
    parser.add_argument("--port", type=int, default="8000")
    parser.add_argument("--tag", action="append")
    parser.add_mutually_exclusive_group().add_argument("--memory", action="store_true")
    parser.add_argument("--ssl", action=argparse.BooleanOptionalAction, default=True)
    commands = parser.add_subparsers(dest="command")
    ingest = commands.add_parser("ingest", aliases=["in"])
    ingest.add_argument("files", nargs="+")
    ingest.add_argument("target")
    ingest.set_defaults(run="ingesting")
    commands.add_parser("wipe").add_argument("name", nargs="?", default="all")
"""
DEFAULTS = {"v": 0, "data_dir": "./data", "port": 8000, "tag": None, "memory": False, "ssl": True, "command": None}


@pytest.mark.parametrize(
    ("line", "changes"),
    [
        ("", {}),
        ("-d /x --port=9 -vv --mem --no-ssl", {"data_dir": "/x", "port": 9, "v": 2, "memory": True, "ssl": False}),
        ("--tag a --tag b wipe", {"tag": ["a", "b"], "command": "wipe", "name": "all"}),
        ("in a b c", {"command": "in", "files": ["a", "b"], "target": "c", "run": "ingesting"}),
    ],
)
def test_argparse(agrees, monkeypatch, line, changes):
    monkeypatch.setattr("sys.argv", ["pytest"])
    source = f"{PARSER}    sys.argv = ['tool', *{line.split()}]\n    result = vars(parser.parse_args())"
    agrees(source, {**DEFAULTS, **changes})


@pytest.mark.parametrize("line", ["--help", "ingest", "absent"])
def test_argparse_exits(agrees, line):
    source = f"""{PARSER}
    try:
        result = parser.parse_args({line.split()})
    except SystemExit:
        result = "exit"
    """
    agrees(source, "exit")


def test_a_command_line_that_is_not_known_may_say_anything():
    run = interpret(
        f"{PARSER}    given = parser.parse_args(hidden([]))\n    result = given.data_dir\n    run = given.run",
        any_environment=True,
    )
    assert run.reveal() == OneOf("./data", UNKNOWN)
    assert run.reveal("run") == "ingesting"


CLICK = """
    import click, pathlib
    from click.testing import CliRunner
    result = []

    @click.group()
    @click.version_option("1")
    @click.option("--store", envvar="STORE", default="./data", type=click.Path(path_type=pathlib.Path))
    @click.pass_context
    def app(context, store):
        context.ensure_object(dict)["store"] = store

    @app.command()
    @click.argument("files", nargs=-1)
    @click.option("--size", "-s", default=1)
    @click.option("--wipe/--keep", "wipes", default=False)
    @click.pass_obj
    def add_files(settings, files, size, wipes):
        result.append([str(settings["store"] / "db"), list(files), size, wipes])

    @click.command("show")
    @click.argument("name")
    def other(name):
        result.append(name)
        raise click.ClickException("It fails.")

    app.add_command(other)
"""
TYPER = """
    import pathlib, typer
    from typing import Annotated, List, Optional
    from typer.testing import CliRunner
    result, settings = [], {}
    app = typer.Typer()

    @app.callback()
    def main(context: typer.Context, store: pathlib.Path = typer.Option("./data", envvar="STORE")):
        settings["store"] = store

    @app.command()
    def add_files(
        files: Optional[List[str]] = typer.Argument(None),
        size: Annotated[int, typer.Option("--size", "-s")] = 1,
        wipe: bool = False,
    ):
        result.append([str(settings["store"] / "db"), list(files or []), size, wipe])

    @app.command("show")
    def other(name: str):
        result.append(name)
        raise typer.Exit(1)
"""


@pytest.mark.parametrize("program", [CLICK, TYPER], ids=["click", "typer"])
@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("['add-files']", [["data/db", [], 1, False]]),
        ("['--store', '/x', 'add-files', 'a', '-s', '2', 'b', '--wipe']", [["/x/db", ["a", "b"], 2, True]]),
        ("'add-files --size=3', env={'STORE': '/y'}", [["/y/db", [], 3, False]]),
        ("['show', 'n']", ["n"]),
        ("['show']", []),
        ("['add-files', '--help']", []),
        ("['--help']", []),
        ("['absent']", []),
    ],
)
def test_a_runner_reaches_only_the_command_that_is_named(agrees, program, call, expected):
    agrees(f"{program}\n    CliRunner().invoke(app, {call})", expected)


@pytest.mark.parametrize("program", [CLICK, TYPER], ids=["click", "typer"])
def test_words_that_are_not_known_may_reach_any_command(program):
    run = interpret(f"{program}\n    CliRunner().invoke(app, hidden([]))")
    assert {"add_files", "other"} <= run.called


def test_typer_with_one_command_takes_no_name_and_nested_applications_do(agrees):
    source = """
        import typer
        from typer.testing import CliRunner
        result = []
        inner, outer = typer.Typer(), typer.Typer()

        @inner.command()
        def index(path: str = "p"):
            result.append(path)

        outer.add_typer(inner, name="db")
        CliRunner().invoke(inner, ["--path", "alone"])
        CliRunner().invoke(outer, ["db", "index"])
    """
    agrees(source, ["alone", "p"])


def test_a_group_of_the_projects_own_and_commands_that_call_others(agrees):
    source = """
        import click
        from click.testing import CliRunner
        result = []

        class Store:
            path = "default"

        class Short(click.Group):
            def get_command(self, ctx, name):
                return super().get_command(ctx, {"i": "index"}.get(name, name))

        @click.command
        @click.option("--size", default=2)
        @click.make_pass_decorator(Store, ensure=True)
        def wipe(store, size):
            result.append([store.path, size])

        @click.group(cls=Short, context_settings={"auto_envvar_prefix": "APP"})
        def app():
            pass

        @app.command()
        @click.option("--name", callback=lambda context, parameter, value: value.upper())
        @click.pass_context
        def index(context, name):
            result.append(name)
            context.invoke(wipe)

        CliRunner(env={"APP_INDEX_NAME": "n", "APP_I_NAME": "n"}).invoke(app, ["i"])
    """
    agrees(source, ["N", ["default", 2]])


def test_an_isolated_filesystem_is_a_temporary_directory():
    source = """
        import os
        from click.testing import CliRunner
        with CliRunner().isolated_filesystem():
            result = os.path.abspath("data").startswith("/tmp/")
    """
    assert interpret(source).reveal() is True
