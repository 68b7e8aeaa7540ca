import dataclasses

import pytest

from chroma_lint.project.config import load_settings, parse_constructors
from chroma_lint.project.constructors import Constructor, StoreRule
from chroma_lint.project.settings import Settings
from chroma_lint.project.tables import CannotCheck
from tests.support.command import REPOSITORY, command, write
from tests.support.manual import blocks

TABLE = 'flags = ["APP_TESTING"]  # café\nrequire-namespace = true\nmodule-aliases = { "a.local" = "a.template" }\n'
READ = Settings(flags=("APP_TESTING",), require_namespace=True, module_aliases={"a.local": "a.template"})


@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("pyproject.toml", "[tool.chroma-lint]\n"),
        ("chroma-lint.toml", ""),
        ("chroma-lint.toml", "[tool.chroma-lint]\n"),
    ],
)
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-8", "\r"), ("latin-1", "\n")]
)
def test_settings_are_read_however_they_were_saved(here, name, header, encoding, newline):
    write(here, {name: (header + TABLE).replace("\n", newline).encode(encoding)})
    assert load_settings(here) == READ


@pytest.mark.parametrize(
    "text", ["", "[project]\ndependencies = ['chroma-lint']", "not toml at all", "tool = 'chroma'"]
)
def test_a_pyproject_without_our_table_gives_the_defaults(here, text):
    assert load_settings(write(here, {"pyproject.toml": text})) == Settings()


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("flag = ['X']", "unknown key `tool.chroma-lint.flag`. Did you mean `flags`?"),
        ("test_names = []", "Did you mean `test-names`?"),
        ("zzz = 1", "Choose from flags, test-names,"),
        ("flags = 'X'", '`tool.chroma-lint.flags` must be a list, as in ["X"], not "X".'),
        ("flags = []", "`flags` needs at least one name"),
        ("exclude = ['a', 1]", "`tool.chroma-lint.exclude[1]` must be a string, not 1."),
        ("all-code = 'yes'", 'must be true or false, not "yes".'),
        ("all-code = 1", "must be true or false, not 1."),
        ("baseline = 2020-01-01", 'must be a string, not "2020-01-01".'),
        ("module-aliases = ['a']", "must be a table"),
        ("constructors = [{name = 'a.B', databse = 'db'}]", "constructors[0].databse`. Did you mean `database`?"),
        ("constructors = [{tenant = 't'}]", "needs the key `names`"),
        ("constructors = [{name = 'a.B', store = 'sever'}]", "Did you mean `server`?"),
        ("constructors = [3]", "must be a table, not 3"),
        ("select = ['CHR01']", "`select`: no rule is called `CHR01`."),
        ("enable = ['guard-always-skip']", "Did you mean `guard-always-skips`?"),
        ("flags = [", "invalid TOML"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_cure(here, setting, message):
    write(here, {"pyproject.toml": f"[tool.chroma-lint]\n{setting}\n"})
    run = command("check")
    assert (run.status, run.out) == (2, "")
    assert run.err.startswith("chroma-lint: pyproject.toml:")
    assert message in run.err


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"pyproject.toml": "[tool.chroma_lint]"}, "Did you mean `tool.chroma-lint`?"),
        ({"pyproject.toml": "[tool.chroma-lint]".encode("utf-16")}, "save it as UTF-8"),
        ({"pyproject.toml": "[tool.chroma-lint]", "chroma-lint.toml": ""}, "Keep one of the two"),
        ({"chroma-lint.toml/x": ""}, "not a regular file"),
    ],
)
def test_settings_are_never_dropped_in_silence(here, files, message):
    with pytest.raises(CannotCheck, match=message):
        load_settings(write(here, files))


def test_constructors_have_short_and_long_forms():
    store = {"kind": "directory", "when": "path", "at": "path", "ignores-namespace": True}
    tables = ["a.B", {"name": "c.D", "database": "db", "store": "memory"}, {"names": ["e.F", "e.G"], "stores": [store]}]
    assert parse_constructors(tables, "test") == (
        Constructor(("a.B",), tenant="tenant", database="database"),
        Constructor(("c.D",), database="db", stores=(StoreRule("memory"),)),
        Constructor(("e.F", "e.G"), stores=(StoreRule("directory", ("path",), "path", ignores_namespace=True),)),
    )


@pytest.mark.parametrize("kind", [Settings, Constructor, StoreRule])
def test_the_manual_has_every_key(kind):
    manual = (REPOSITORY / "docs/settings.md").read_text()
    keys = [field.name.replace("_", "-") for field in dataclasses.fields(kind)]
    assert [key for key in keys if f"`{key}`" not in manual] == []


@pytest.mark.parametrize("text", blocks("settings.md", "toml"), ids=["settings", "constructors"])
def test_the_manuals_examples_are_valid(here, text):
    assert load_settings(write(here, {"pyproject.toml": text})) != Settings()
