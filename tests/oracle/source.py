"""Puts a generated project's files together."""

import re
import textwrap
from string import Template

_MODULES = (
    "asyncio attrs click collections contextlib contextvars copy dataclasses dotenv enum functools importlib "
    "importlib.util json operator os pathlib pytest sys tempfile threading types typing unittest uuid"
)
_IMPORTS = {
    **{f"{module}.": f"import {module}" for module in _MODULES.split()},
    "chromadb.DEFAULT": "import chromadb",
    "mock.": "from unittest import mock",
    "BaseModel)": "from pydantic import BaseModel",
    "BaseSettings)": "from pydantic_settings import BaseSettings",
    "EphemeralClient()": "from chromadb import EphemeralClient",
    "FastAPI(": "from fastapi import FastAPI",
    "ModuleSpec(": "from importlib.machinery import ModuleSpec",
    "Settings(": "from chromadb.config import Settings",
    "TestClient(": "from fastapi.testclient import TestClient",
    "ThreadPoolExecutor(": "from concurrent.futures import ThreadPoolExecutor",
}


def fill(template, **values):
    """A value of several lines keeps the indentation of the line that it lands in."""
    lines = []
    for line in template.split("\n"):
        indent = line[: len(line) - len(line.lstrip())]
        lines.append(Template(line).safe_substitute({k: v.replace("\n", f"\n{indent}") for k, v in values.items()}))
    return "\n".join(lines)


def function(signature, body):
    return f"def {signature}:\n{textwrap.indent(body.strip(), '    ')}"


def assemble(parts):
    """Takes pairs of a path and a piece of its text. Python files get the library imports that they use."""
    pieces = {}
    for path, text in parts:
        pieces.setdefault(path, []).extend([text] if text else [])
    return {path: _finish(path, texts) for path, texts in pieces.items()}


def _finish(path, texts):
    if path == "pytest.ini":
        options = {text.partition(" =")[0]: text for text in texts}
        return "\n".join(["[pytest]", *options.values(), ""])
    text = "\n\n".join(texts)
    if path.endswith(".py"):
        imports = [line for use, line in _IMPORTS.items() if re.search(rf"(?<![\w.\"]){re.escape(use)}", text)]
        text = "\n".join([*imports, "", text])
    return text.strip() + "\n" if text.strip() else ""
