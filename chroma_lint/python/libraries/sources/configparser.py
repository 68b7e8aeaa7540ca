import os
import re

import _model


class Error(Exception):
    pass


class NoSectionError(Error):
    pass


class NoOptionError(Error):
    pass


class _Absent:
    pass


_ABSENT = _Absent()
_REFERENCE = re.compile(r"%\((\w+)\)s|\$\{(?:([^:}]+):)?([^}]+)\}")


def _as_boolean(text):
    return text.lower() in ("1", "yes", "true", "on")


class BasicInterpolation:
    def before_get(self, parser, section, option, value, defaults):
        return _REFERENCE.sub(lambda found: parser.get(section, found[1]) if found[1] else found[0], value)


class ExtendedInterpolation:
    def before_get(self, parser, section, option, value, defaults):
        return _REFERENCE.sub(lambda found: parser.get(found[2] or section, found[3]) if found[3] else found[0], value)


class SectionProxy:
    def __init__(self, parser, name):
        self.parser = parser
        self.name = name

    def __getitem__(self, option):
        return (
            self.parser.get(self.name, option) if option in self else _model.fail("KeyError", "there is no such option")
        )

    def __setitem__(self, option, value):
        self.parser.set(self.name, option, value)

    def __contains__(self, option):
        return self.parser.has_option(self.name, option)

    def keys(self):
        return self.parser.options(self.name)

    def __iter__(self):
        return iter(self.keys())

    def items(self):
        return self.parser.items(self.name)

    def __getattr__(self, name):
        if not name.startswith("get"):
            raise AttributeError(name)
        return lambda option, fallback=None, **options: getattr(self.parser, name)(self.name, option, fallback=fallback)


class RawConfigParser:
    _usual_interpolation = None

    def __init__(self, defaults=None, *arguments, interpolation=_ABSENT, **options):
        self._sections = {"DEFAULT": {}}
        self._interpolation = self._usual_interpolation if interpolation is _ABSENT else interpolation
        self.read_dict({"DEFAULT": defaults or {}})

    def optionxform(self, option):
        return option.lower()

    def read_dict(self, dictionary, source=None):
        for section, options in dictionary.items():
            self._sections.setdefault(section, {}).update(
                {self.optionxform(key): str(value) for key, value in options.items()}
            )

    def read_string(self, string, source=None):
        self.read_dict(_model.parse("ini", string, Error))

    def read_file(self, f, source=None):
        self.read_string(f.read())

    def read(self, filenames, encoding=None):
        found = []
        for path in filenames if _model.is_known(filenames) and isinstance(filenames, (list, tuple)) else [filenames]:
            text = _model.read_file(path)
            if text is not None:
                self.read_string(text)
                found.append(os.fspath(path))
        return found

    def write(self, fp, space_around_delimiters=True):
        fp.write(_model.serialise(self._sections))

    def _options(self, section):
        return {**self._sections["DEFAULT"], **self._sections.get(section, {})}

    def get(self, section, option, *, raw=False, vars=None, fallback=_ABSENT):
        value = self._options(section).get(self.optionxform(option), _ABSENT) if section in self else _ABSENT
        if value is not _ABSENT:
            return (
                value
                if raw or not self._interpolation
                else self._interpolation.before_get(self, section, option, value, {})
            )
        if fallback is _ABSENT:
            return _model.fail(NoOptionError if section in self else NoSectionError, "there is no such option")
        return fallback

    def _converted(self, convert, section, option, *, fallback=_ABSENT, **options):
        return (
            convert(self.get(section, option)) if fallback is _ABSENT or self.has_option(section, option) else fallback
        )

    def getint(self, *args, **options):
        return self._converted(int, *args, **options)

    def getfloat(self, *args, **options):
        return self._converted(float, *args, **options)

    def getboolean(self, *args, **options):
        return self._converted(_as_boolean, *args, **options)

    def set(self, section, option, value=None):
        self.read_dict({section: {option: value}})

    def add_section(self, section):
        self.read_dict({section: {}})

    def sections(self):
        return [section for section in self._sections if section != "DEFAULT"]

    def options(self, section):
        return list({**self._sections.get(section, {}), **self._sections["DEFAULT"]})

    def items(self, section=None, **options):
        if section is None:
            return [(name, self[name]) for name in self._sections]
        return [(option, self.get(section, option)) for option in self._options(section)]

    def defaults(self):
        return self._sections["DEFAULT"]

    def __contains__(self, section):
        return section in self._sections

    has_section = __contains__

    def has_option(self, section, option):
        return section in self and self.optionxform(option) in self._options(section)

    def __iter__(self):
        return iter(self._sections)

    def __getitem__(self, section):
        return SectionProxy(self, section) if section in self else _model.fail("KeyError", "there is no such section")

    def __setitem__(self, section, options):
        self._sections[section] = {}
        self.read_dict({section: options})

    def __getattr__(self, name):
        return _model.unknown("it belongs to configparser")


class ConfigParser(RawConfigParser):
    _usual_interpolation = BasicInterpolation()
