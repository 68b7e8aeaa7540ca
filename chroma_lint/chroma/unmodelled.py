"""The net for libraries that have no model: one whose name says `chroma` may open a store."""

from __future__ import annotations

from chroma_lint.chroma import client
from chroma_lint.chroma.events import Store, Target
from chroma_lint.chroma.names import says_chroma, words_in
from chroma_lint.engine.source import names
from chroma_lint.engine.values import Cause, Unknown
from chroma_lint.system.process import Process

_OTHER_MEANINGS = frozenset(
    {"@types/chroma-js", "chroma-js", "colorjs.io", "culori", "d3", "d3-color", "@material/material-color-utilities"}
    | {"coloraide", "colour", "essentia", "librosa", "madmom", "materialyoucolor", "pyAudioAnalysis", "torchaudio"}
)
"""Packages in which chroma is a property of a colour or of a sound."""
_OPENING_VERBS = names("add build connect create from get init initialize load make new open use with")


def may_open_store(name: str) -> bool:
    """For a dotted name, or a package's specifier and its members."""
    is_homonym = any(name == package or name.startswith((f"{package}.", f"{package}/")) for package in _OTHER_MEANINGS)
    return not is_homonym and says_chroma(name)


def sounds_like_an_opener(name: str) -> bool:
    """For a name that isn't called where it stands, and so may be data, as `settings.chroma_host` is."""
    last = name.rpartition(".")[2]
    is_class = last[:1].isupper() and not last.isupper()
    return is_class or not _OPENING_VERBS.isdisjoint(words_in(last)[:1])


def note_call(process: Process, name: str) -> client.Client:
    """Notes that the current call may build a client, of which nothing is known. Its result may hold that."""
    remedy = "Describe it in the `constructors` setting, hand it a client, or mock it."
    cause = Cause(f"chroma-lint has no model of {name}, which may open a store", process.it.place(), remedy)
    target = Target(Store("unknown", "*", cause=cause), Unknown(cause), Unknown(cause))
    opened = client.connect_to(process, name, (target,), cause)
    opened.used_by_library(client.short_name(name))
    return opened
