"""The scripts inside Vue, Svelte and Astro components."""

from __future__ import annotations

import re

SUFFIXES = (".vue", ".svelte", ".astro")
_SCRIPT = re.compile(
    rb"""<!--.*?-->|<script\b(?P<attributes>(?:"[^"]*"|'[^']*'|[^>"'])*)(?<!/)>(?P<code>.*?)</script\s*>""", re.S
)
_FRONT_MATTER = re.compile(rb"\A(?:\xef\xbb\xbf)?\s*---(?P<code>.*?)[\r\n]---", re.S)
_BLANKS = bytes(byte if byte in b"\r\n" else ord(" ") for byte in range(256))


def script_of(data: bytes, path: str) -> bytes:
    """The file with all else blanked out, so that lines and columns stay as they are."""
    blocks = (_FRONT_MATTER if path.endswith(".astro") else _SCRIPT).finditer(data)
    script = bytearray(data.translate(_BLANKS))
    for block in blocks:
        if block["code"] is not None and b"json" not in (block.groupdict().get("attributes") or b""):
            script[slice(*block.span("code"))] = block["code"]
    return bytes(script)
