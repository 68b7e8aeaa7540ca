"""The scripts inside Vue, Svelte and Astro components."""

from __future__ import annotations

import re

SUFFIXES = (".vue", ".svelte", ".astro")
_SCRIPT = re.compile(
    rb"""<!--.*?-->|<script\b(?P<attributes>(?:"[^"]*"|'[^']*'|[^>"'])*)(?<!/)>(?P<code>.*?)</script\s*>""", re.S
)
_FRONT_MATTER = re.compile(rb"\A(?:\xef\xbb\xbf)?\s*---(?P<code>.*?)[\r\n]---", re.S)
_CONSTRUCTION = re.compile(rb"\bnew +[A-Za-z_$][\w$.]*(?<!\.) *\(")
_IMPORT = re.compile(rb"""\bimport\(\s*("[^"\n]*"|'[^'\n]*')\s*\)""")
_SOURCE = re.compile(rb"""\bsrc=("[^"\n:]*"|'[^'\n:]*')""")
_BLANKS = bytes(byte if byte in b"\r\n" else ord(" ") for byte in range(256))


def script_of(data: bytes, path: str) -> bytes:
    """The file with all else blanked out, so that lines and columns stay as they are.

    What the template constructs or imports by itself stays, as a statement of its own.
    """
    blocks = list((_FRONT_MATTER if path.endswith(".astro") else _SCRIPT).finditer(data))
    script, template = bytearray(data.translate(_BLANKS)), bytearray(data)
    for block in blocks:
        template[slice(*block.span())] = block[0].translate(_BLANKS)
        if block["code"] is not None and b"json" not in (block.groupdict().get("attributes") or b""):
            script[slice(*block.span("code"))] = block["code"]
    for made in _CONSTRUCTION.finditer(template):
        script[slice(*made.span())] = made[0][:-1] + b";"
    imports = [b";import(%s)" % name for name in _IMPORT.findall(template)]
    sources = (_SOURCE.search(block.groupdict().get("attributes") or b"") for block in blocks)
    imports += [b";import * as $script%d from %s" % (index, each[1]) for index, each in enumerate(sources) if each]
    return b"\n".join([script, *imports])


def name_of_script(data: bytes) -> str:
    """One with the suffix that picks the right grammar."""
    return "script.tsx" if re.search(rb"lang=.[jt]sx", data) else "script.ts"
