"""Chroma's REST path or one of its constructors, where it stands in a project's configuration, not in its code."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from chroma_lint.project.data_files import read_text
from chroma_lint.project.tree import Project
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.results import Place

_CONFIGURATION = re.compile(r"(\.(json|ya?ml|toml|ini|cfg|conf|env|properties)|(^|/)\.env[\w.]*)$")
_NO_SETTINGS = re.compile(r"(?i)lock|openapi|swagger|cassette|postman")
_ENTRY = re.compile(
    r"""([\w-]+)["']?\s*[:=]\s*["']?(?:\w+://|[/$])[^\s"']*(?:tenants/[^\s"']*/databases/|[?&]database=)"""
)


_VALUE = re.compile(r"""(?m)[:=][ \t]*["']?([A-Za-z_][\w.:]*)["']?[ \t]*(?:$|[,#}\r])""")
_OWN_NAMES = ("ChromaClient", "CloudClient", "HttpClient", "AsyncHttpClient", "PersistentClient")
"""Those that say enough where the package stands under another key."""


def keys_of_urls(project: Project) -> Iterator[str]:
    """The names of the settings that hold such a URL. Code that names one may send a request there."""
    for _, text in _spelling(project, [b"api/v"]):
        yield from _ENTRY.findall(text)


def constructors_in_settings(project: Project, constructors: Collection[str]) -> Iterator[tuple[Place, str]]:
    """Where a setting's value is one of these dotted names, for some loader to call."""
    packages = {name.partition(".")[0].encode() for name in constructors}
    for path, text in _spelling(project, packages):
        values = list(_VALUE.finditer(text))
        modules = sorted({value[1] for value in values if value[1].partition(".")[0].encode() in packages})
        for value in values:
            beside = (f"{each}.{value[1]}" for each in modules if each != "chromadb" or value[1] in _OWN_NAMES)
            name = next((each for each in beside if each in constructors), value[1].replace(":", "."))
            start_of_line = text.rfind("\n", 0, value.start()) + 1
            if name in constructors and "#" not in text[start_of_line : value.start()]:
                yield Place(path, text.count("\n", 0, value.start()) + 1, value.start(1) - start_of_line + 1), name


def may_name_a_constructor(project: Project, words: Collection[bytes]) -> bool:
    """Whether some setting's value holds one of these words, which are in lower case."""
    values = (value.lower().encode() for _, text in _spelling(project, words) for value in _VALUE.findall(text))
    return any(word in value for value in values for word in words)


def _spelling(project: Project, words: Collection[bytes]) -> Iterator[tuple[str, str]]:
    """The files of settings that hold one of the words, each with its text."""
    for path in project.files:
        if _CONFIGURATION.search(path) and not _NO_SETTINGS.search(path):
            with suppress(Unreadable):
                content = project.read(path)
                yield from [(path, read_text(content))] if any(word in content for word in (*words, b"\0")) else ()
