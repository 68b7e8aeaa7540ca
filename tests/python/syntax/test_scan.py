import pytest

from chroma_lint.python.syntax.scan import scan


@pytest.mark.parametrize(
    ("source", "imports"),
    [
        (b"import a.b as c, d", ["a.b", "d"]),
        (b"from ..a import b, c as d", ["..a", "..a.b", "..a.c"]),
        (b"from . import b", [".", ".b"]),
        (b"from.import(b)", [".", ".b"]),
        (b"from a import*", ["a", "a.*"]),
        (b"x = 1; import a; from b import c", ["a", "b", "b.c"]),
        (b"if x: import a", ["a"]),
        (b"from a import (  # why (not)\n b,  # c\n d,\n)", ["a", "a.b", "a.d"]),
        (b"from a \\\n  . b \\\n import \\\n c", ["a.b", "a.b.c"]),
        (b"# comment \\\nfrom a \\\n import b", ["a", "a.b"]),
        (b"# import (\nimport a\n# )", ["a"]),
        (b"import a . b", ["a.b"]),
        (b"from test_import import importer", ["test_import", "test_import.importer"]),
        (b"x = 1\rimport a\r\nimport b", ["a", "b"]),
        (b"\xef\xbb\xbfimport a", ["a"]),
        (b"\fimport\fa", ["a"]),
        ("import café, ﬁle".encode(), ["café", "file"]),
        ("# coding: latin-1\nimport café".encode("latin-1"), ["café"]),
        (b"# we import things\nimportant = 1", []),
    ],
)
def test_imports(source, imports):
    assert list(scan(source).imports) == imports


@pytest.mark.parametrize(
    ("source", "string"),
    [
        ('patch("app.store.Store")', "app.store.Store"),
        ("run('app.store:main')", "app.store:main"),
        ("run('main:app')", "main:app"),
        ("x = '.store'", ".store"),
        ("x = f'app.plugins.p_{name}'", "app.plugins"),
        ("x = 'app.plugins.' + name", "app.plugins"),
        ("x = 'app.plugins.%s' % name", "app.plugins"),
        ("import_module('store')", "store"),
        ("pytest.importorskip(\n  'store', reason='')", "store"),
        ("pytest_plugins = [\n  'first',\n  'second',\n]", "second"),
        ("run([sys.executable, '-m', 'store'])", "store"),
        ("run('python -m store --all', shell=True)", "store"),
        ("run('python scripts/x.py --all', shell=True)", "scripts/x.py"),
        ("ROOT / 'load-all.py'", "load-all.py"),
    ],
)
def test_strings(source, string):
    assert string in scan(source.encode()).strings


def test_prose_and_numbers_are_no_modules():
    assert scan(b"# see other.py\nx = 'two words.', '1.5', 'word'").strings == ()


@pytest.mark.parametrize(
    ("source", "computed"),
    [
        ("import_module(name)", True),
        ("import_module('a.' + name)", True),
        ("__import__(f'a.{name}')", True),
        ("from importlib import import_module as load", True),
        ("load = importlib.import_module", True),
        ("spec_from_file_location('a', path)", True),
        ("runpy.run_path(path)", True),
        ("pkgutil.walk_packages(paths)", True),
        ("exec(text)", True),
        ("entry_points(group='a')", True),
        ("from importlib import import_module\nimport_module('a')", False),
        ("patch('importlib.import_module')", False),
        ("spec_from_file_location('a', 'a.py')", False),
        ("session.exec(query)", False),
    ],
)
def test_loads_by_computed_name(source, computed):
    assert scan(source.encode()).loads_by_computed_name is computed
