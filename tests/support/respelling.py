"""Spells a source file in another way, with the same meaning and the same lines."""

import ast
import io
import re
import tokenize

from chroma_lint.javascript.syntax.parsing import parse
from chroma_lint.project.unreadable import Unreadable

_MEANINGFUL_COMMENT = re.compile(r"noqa|CHR\d|coding|^#!|-environment")
_PLAIN_STRING = re.compile(r"""(["'])(\w)([^\\\n"']+)\1""")
_WORDS_OF_THE_QUICK_LOOK = "chroma"
"""A project whose bytes hold none is taken to have nothing to check."""
_RENAMED = ("os", "sys", "subprocess", "importlib", "runpy", "shutil", "chromadb", "pytest")


def respelt(path, text):
    if path.endswith(".py"):
        return f"{_python(text)}\n# {_WORDS_OF_THE_QUICK_LOOK}\n" if text.strip() else text
    return (
        f"{_javascript(path, text)}\n// {_WORDS_OF_THE_QUICK_LOOK}\n"
        if path.endswith((".js", ".mjs", ".cjs", ".ts"))
        else text
    )


def _python(text):
    """With spaces around dots and before brackets, strings in pieces and with escapes, and no comments."""
    try:
        ast.parse(text)
    except SyntaxError:
        return text
    lines, depth = text.splitlines(keepends=True), 0
    edits = []
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        depth += {"FSTRING_START": 1, "FSTRING_END": -1}.get(tokenize.tok_name[token.type], 0)
        edits += [] if depth else [(token, _python_token(token))]
    for token, new in reversed(edits):
        if new != token.string:
            (row, start), line = token.start, lines[token.start[0] - 1]
            lines[row - 1] = line[:start] + new + line[token.end[1] :]
    return "".join(lines)


def _python_token(token):
    if token.type == tokenize.COMMENT and not _MEANINGFUL_COMMENT.search(token.string):
        return ""
    if token.type == tokenize.STRING and (string := _PLAIN_STRING.fullmatch(token.string)):
        middle = len(string[3]) // 2
        return f"'\\u{ord(string[2]):04x}{string[3][:middle]}' \"{string[3][middle:]}\""
    is_spaced = token.type == tokenize.OP and token.string in ".([" and token.line[: token.start[1]].strip()
    return f" {token.string} " if is_spaced else token.string


def with_other_names(path, text):
    """Python's `import os` becomes `import os as module_0`."""
    for number, name in enumerate(_RENAMED if path.endswith(".py") else ()):
        try:
            nodes = list(ast.walk(ast.parse(text)))
        except SyntaxError:
            break
        aliases = [each for node in nodes if isinstance(node, ast.Import | ast.ImportFrom) for each in node.names]
        own = [each for node in nodes if isinstance(node, ast.Import) for each in node.names if each.name == name]
        binding = [each for each in aliases if (each.asname or each.name).partition(".")[0] == name]
        uses = [node for node in nodes if isinstance(node, ast.Name) and node.id == name]
        is_only_read = all(isinstance(node.ctx, ast.Load) for node in uses) and not re.search(
            rf"{{[^}}]*{name}|exec|eval", text.replace("executable", "")
        )
        is_parameter = any(isinstance(node, ast.arg) and node.arg == name for node in nodes)
        if own and set(own) == set(binding) and is_only_read and not is_parameter and text.isascii():
            edits = [
                *((each, f"{name} as module_{number}") for each in own),
                *((each, f"module_{number}") for each in uses),
            ]
            lines = text.splitlines(keepends=True)
            for node, new in sorted(edits, key=lambda edit: (edit[0].lineno, edit[0].col_offset), reverse=True):
                line = lines[node.lineno - 1]
                lines[node.lineno - 1] = line[: node.col_offset] + new + line[node.end_col_offset :]
            text = "".join(lines)
    return text


def _javascript(path, text):
    """With comments around dots and brackets, and escapes in strings."""
    try:
        source = parse(text.encode(), path)
    except Unreadable:
        return text
    data, pending, edits = bytearray(source.data), [source.root], []
    for node in pending:
        if node.type == "string" and (string := _PLAIN_STRING.fullmatch(source.text(node))):
            edits.append((node, f"'\\u{ord(string[2]):04x}{string[3]}'"))
        elif node.type == "comment" and not _MEANINGFUL_COMMENT.search(source.text(node)):
            edits.append((node, "\n" * source.text(node).count("\n")))
        elif node.type in (".", "(") and node.parent.type != "meta_property":
            edits.append((node, f" /* a */ {node.type} /* b */ "))
        elif node.type not in ("string", "template_string", "regex"):
            pending += node.children
    for node, new in sorted(edits, key=lambda edit: edit[0].start_byte, reverse=True):
        data[node.start_byte : node.end_byte] = new.encode()
    return data.decode()
