"""Sites that are no code: a client in a text, or a constructor's name in a file of settings."""

from __future__ import annotations

import posixpath
from collections.abc import Collection, Iterator

from chroma_lint.chroma.configured import constructors_in_settings
from chroma_lint.engine.codebase import Codebase
from chroma_lint.proof.other_language import strings_in
from chroma_lint.proof.sites import Site
from chroma_lint.results import Place

IN_TEXT = "a client in this text, or in the file that it names,"
"""What stands for the constructor at such a site."""
SENDERS = ("curl", "wget")
REST_PATHS = ("api/v2/tenants/", "api/v1/collections")
"""A command line with one of those programs and one of these paths is a client too."""


def site_in_text(place: Place) -> Site:
    return Site(place, IN_TEXT, is_call=False)


def sites_in_settings(codebase: Codebase, language: str, constructors: Collection[str]) -> Iterator[Site]:
    for place, name in constructors_in_settings(codebase.project, constructors):
        yield Site(place, name, is_call=False, named_at=tuple(_places_naming(codebase, language, place.path)))


def _places_naming(codebase: Codebase, language: str, file: str) -> Iterator[Place]:
    name = posixpath.basename(file)
    for path in (each for each in codebase.sources(language) if codebase.spells(each, name)):
        yield from sorted({place for place, text in strings_in(codebase, path) if name in text}) or [Place(path, 1)]
