import pytest

from tests.support.command import reported, write

CALL = 'chromadb.PersistentClient("data")'
NEW = 'new ChromaClient({ host: "db" });'


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (f"{NEW} // noqa: CHR001", []),
        (f"{NEW} // noqa", []),
        (f"{NEW} // noqa: CHR002", ["a.mjs:2: CHR001", "a.mjs:2: CHR902"]),
        (f"{NEW} // # noqa: CHR001", ["a.mjs:2: CHR001"]),
        (f"// noqa: CHR001\n{NEW}", ["a.mjs:2: CHR902", "a.mjs:3: CHR001"]),
        ("const help = `é\né // noqa: CHR001`;", []),
    ],
)
def test_javascript(here, code, expected):
    write(here, {"a.mjs": f'import {{ ChromaClient }} from "chromadb";\n{code}\n'})
    assert reported() == expected


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--select=CHR9"], ["a.py:3: CHR902"]),
        (["--ignore=unused-suppression"], ["a.py:2: CHR001"]),
        (["--select=chr001,CHR902", "--ignore=CHR"], ["a.py:2: CHR001", "a.py:3: CHR902"]),
        (["--select=CHR001", "--ignore=CHR001"], []),
        (["--select=CHR902", "--enable=CHR1"], ["a.py:3: CHR902", "a.py:4: CHR902"]),
    ],
)
def test_selection_does_not_make_a_used_comment_unused(here, arguments, expected):
    write(here, {"a.py": f"import chromadb\n{CALL}\n# noqa: CHR001\n# noqa: CHR104\n{CALL}  # noqa: CHR001\n"})
    assert reported(*arguments) == expected


def test_the_command_line_overrides_the_settings(here):
    write(here, {"a.py": f"import chromadb\n{CALL}\n# noqa: CHR001\n", "chroma-lint.toml": "ignore = ['CHR001']"})
    assert reported() == ["a.py:3: CHR902"]
    assert reported("--ignore=CHR902") == []
    assert reported("--select=CHR001") == ["a.py:2: CHR001"]
