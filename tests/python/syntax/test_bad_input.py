import random
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from chroma_lint.engine import ir
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.python.syntax.depth import MAX_BRACKETS, MAX_CHAIN
from chroma_lint.python.syntax.read import read
from chroma_lint.python.syntax.scan import scan
from chroma_lint.python.syntax.text import MAX_BYTES
from tests.support.ir_text import walk

SOURCE = "# first\nimport café\n\ndef f():\n    'é'\n    return café.connect('é')\n"
NEWER = "x = t''\n"


def nodes(data):
    return list(walk(read(data, "m.py").body.statements()))


def with_a_big_stack(function, *arguments):
    limit, size = sys.getrecursionlimit(), threading.stack_size(256 << 20)
    sys.setrecursionlimit(50_000)
    try:
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(function, *arguments).result()
    finally:
        sys.setrecursionlimit(limit)
        threading.stack_size(size)


@pytest.mark.parametrize("ending", ["", NEWER])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("first", "-*- coding: latin-1-unix -*-").encode("latin-1"),
        lambda text: text.replace("# first\nimport café\n\n", "\r# coding=cp1252\rimport café\r").encode("cp1252"),
        lambda text: text.replace("def", "\fdef").encode(),
        lambda text: text.replace("    ", "\t").encode(),
        lambda text: text.replace("first", "a\u2028b\x0bc\x85").encode(),
        lambda text: text.rstrip().encode(),
    ],
)
def test_files_as_people_save_them(save, ending):
    (call,) = [node for node in nodes(save(SOURCE + ending)) if isinstance(node, ir.Call)]
    assert (call.line, call.callee.target.name, call.arguments[0].value.value) == (6, "café", "é")


@pytest.mark.parametrize("data", [b"", b"\n", b"# comment", b"'doc'", b"\xef\xbb\xbf"])
def test_a_file_without_code(data):
    assert nodes(data) == []


@pytest.mark.parametrize(
    ("data", "reason", "line"),
    [
        (b"x = 1\nprint 'a'\n", "syntax error", 2),
        (b"x = 1\ry = '\xff'\n", "not valid utf-8", 2),
        (b"# coding: klingon\n", "unknown encoding: klingon", 1),
        (b"# coding: rot13\n", "unknown encoding 'rot13'", 1),
        ("x = 1".encode("utf-16"), "UTF-16", 1),
        (b"\n\n'\0'", "null byte", 3),
        (b"#" * (MAX_BYTES + 1), "limit", 1),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_reason_is_named(data, reason, line):
    with pytest.raises(Unreadable, match=reason) as caught:
        read(data, "m.py")
    assert caught.value.line == line


CHAINS = {
    "sum": lambda n: "x = a" + " + a" * n,
    "power": lambda n: "x = a" + " ** a" * n,
    "negation": lambda n: "x = " + "-" * n + "a",
    "methods": lambda n: "x = (a" + "\n.m(a, b)" * (n // 2) + ")",
    "calls": lambda n: "x = a" + "()" * n,
    "conditional": lambda n: "x = " + "a if a else " * n + "a",
    "lambda": lambda n: "x = [" + "lambda a, b: " * n + "a]",
    "elif": lambda n: "if a: pass\n" + "elif a: pass\n" * n,
    "field": lambda n: "x = f'{a" + "+a" * n + "}'",
    "after-prose": lambda n: "def f():\n  '''\n  return it\n  '''\n  x = a" + " + a" * n,
    "mixed": lambda n: "x = " + "(" * 100 + "a" + (" + a" * (n // 100) + ")") * 100,
}


@pytest.mark.parametrize("start", ["", NEWER])
@pytest.mark.parametrize("shape", CHAINS)
def test_a_chain_past_the_limit_is_refused(shape, start):
    with pytest.raises(Unreadable, match=f"more than {MAX_CHAIN:,}"):
        read((start + CHAINS[shape](20_000)).encode(), "m.py")


@pytest.mark.parametrize("shape", ["sum", "methods", "elif", "mixed"])
def test_a_chain_within_the_limit_is_read(shape):
    assert len(with_a_big_stack(nodes, CHAINS[shape](MAX_CHAIN - 200).encode())) > MAX_CHAIN - 200


@pytest.mark.parametrize("start", ["", NEWER])
@pytest.mark.parametrize("depth", [MAX_BRACKETS + 1, 10_000])
def test_deep_brackets_are_refused(depth, start):
    with pytest.raises(Unreadable, match="brackets are nested"):
        read(f"{start}x = {'[' * depth}{']' * depth}".encode(), "m.py")


def test_deep_blocks_are_refused():
    with pytest.raises(Unreadable, match="blocks are nested"):
        read("".join(f"{' ' * depth}if a:\n" for depth in range(500)).encode(), "m.py")


def test_wide_data_is_not_deep():
    assert len(nodes(("x = [" + "-a.b, " * 3 * MAX_CHAIN + "]").encode())) > 3 * MAX_CHAIN


def test_a_low_recursion_limit_gives_no_traceback():
    with pytest.raises(Unreadable, match="too deeply"):
        nodes(CHAINS["sum"](MAX_CHAIN - 1).encode())


def test_mangled_source_is_read_or_refused():
    generator = random.Random(0)
    pieces = [*"()[]{}:;,'\"\\\n\r\t\f #@*=.", "\\\n", "f'", "yield ", "lambda ", "type ", "def ", "é"]
    outcomes = set()
    for _ in range(400):
        text = SOURCE + "class A:\n    @b\n    def c(self, d=f'{e!r}'):\n        return [g for g in d]\n"
        for _ in range(2):
            at = generator.randrange(len(text))
            text = text[:at] + generator.choice(pieces) + text[at + generator.randrange(2) :]
        try:
            imported = {node.module for node in nodes(text.encode()) if isinstance(node, ir.Import)}
        except Unreadable:
            outcomes.add("refused")
        else:
            outcomes.add("read")
            assert imported <= {name.partition(".")[0] for name in scan(text.encode()).imports}.union(
                scan(text.encode()).imports
            )
    assert outcomes == {"read", "refused"}
