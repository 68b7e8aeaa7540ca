import collections
import urllib.parse

import _model


class _Url:
    def __getattr__(self, name):
        if name not in ("hostname", "port", "username", "password"):
            raise AttributeError(name)
        return _model.url_parts("//" + self.netloc)[name]


class ParseResult(_Url, collections.namedtuple("ParseResult", "scheme netloc path params query fragment")):
    def geturl(self):
        return urllib.parse.urlunparse(self)


class SplitResult(_Url, collections.namedtuple("SplitResult", "scheme netloc path query fragment")):
    def geturl(self):
        return urllib.parse.urlunsplit(self)


def _split(kind, url, scheme):
    parts = _model.url_parts(url, scheme)
    return kind(*[parts[field] for field in kind._fields])


def urlparse(url, scheme="", allow_fragments=True):
    return _split(ParseResult, url, scheme)


def urlsplit(url, scheme="", allow_fragments=True):
    return _split(SplitResult, url, scheme)
