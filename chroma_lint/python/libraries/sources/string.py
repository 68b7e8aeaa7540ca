import re

_PLACEHOLDER = re.compile(r"\$(?:(\$)|([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})")


class Template:
    def __init__(self, template):
        self.template = template

    def _fill(self, find):
        return _PLACEHOLDER.sub(lambda found: found[1] or str(find(found[2] or found[3], found[0])), self.template)

    def substitute(self, mapping=None, /, **keywords):
        return self._fill(lambda name, text: keywords[name] if name in keywords else (mapping or {})[name])

    def safe_substitute(self, mapping=None, /, **keywords):
        return self._fill(lambda name, text: keywords[name] if name in keywords else (mapping or {}).get(name, text))
