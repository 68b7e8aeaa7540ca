"""Small edits to a source file, of the kinds that a commit makes."""

import re


def mutate(text, is_python, random):
    lines = text.splitlines(keepends=True) or ["\n"]
    position = random.randrange(len(lines))
    line = lines[position]
    indent = line[: len(line) - len(line.lstrip(" "))]
    name = random.choice([*re.findall(r"[a-z_]{3,}", text), "added"])
    strings = re.findall(r"""(?<=["'])\w+(?=["'])""", line)
    function = f"def {name}():\n    return 1\n" if is_python else f"function {name}() {{ return 1; }}\n"
    lines[position] = random.choice(
        [
            f"{indent}{'#' if is_python else '//'} a note\n{line}",
            f"\n\n{line}",
            f"{indent}len('a')\n{line}",
            "",
            line.replace(strings[0], random.choice(("default_database", "unit_test"))) if strings else line + line,
            line if indent else function + line,
        ]
    )
    return "".join(lines) + (function if random.random() < 0.2 else "")
