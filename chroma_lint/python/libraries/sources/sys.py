def exit(code=None):
    raise SystemExit(code)


def intern(text):
    return text
