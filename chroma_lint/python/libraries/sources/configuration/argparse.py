"""argparse. Options that aren't declared are passed over, as they may be the test runner's own."""

import sys

import _command_line
import _model

SUPPRESS = "==SUPPRESS=="
REMAINDER = "..."
OPTIONAL = "?"
ZERO_OR_MORE = "*"
ONE_OR_MORE = "+"
_TAKES_NOTHING = ("store_true", "store_false", "store_const", "append_const", "count", "help", "version")


class Namespace:
    def __init__(self, **values):
        self.__dict__.update(values)

    def __contains__(self, name):
        return name in self.__dict__


class Action:
    def __init__(
        self, option_strings, dest, nargs=None, const=None, default=None, type=None, required=False, **options
    ):
        self.option_strings = option_strings
        self.dest = dest
        self.nargs = nargs
        self.const = const
        self.default = default
        self.type = type
        self.required = required


class BooleanOptionalAction(Action):
    def __init__(self, option_strings, dest, **options):
        negative = [f"--no-{each[2:]}" for each in option_strings if each.startswith("--")]
        Action.__init__(self, [*option_strings, *negative], dest, nargs=0, **options)

    def __call__(self, parser, namespace, values, option_string=None):
        setattr(namespace, self.dest, not (option_string or "").startswith("--no-"))


class _Named(Action):
    """One of the actions that are chosen by name."""

    def __call__(self, parser, namespace, values, option_string=None):
        old = getattr(namespace, self.dest, None)
        if self.kind in ("help", "version"):
            raise SystemExit
        if self.kind == "count":
            values = (old or 0) + 1
        elif self.kind in ("append", "append_const", "extend"):
            values = [
                *(old or ()),
                *(values if self.kind == "extend" else [values if self.kind == "append" else self.const]),
            ]
        elif self.nargs == 0:
            values = self.const
        setattr(namespace, self.dest, values)


def _convert(action, text):
    return text if action.type is None else action.type(text)


def _shape(action, words):
    if action.nargs is None or action.nargs == OPTIONAL:
        return _convert(action, words[0]) if words else action.const
    return [_convert(action, word) for word in words]


class _Subparsers:
    def __init__(self, dest):
        self.dest = dest
        self.choices = {}

    def add_parser(self, name, *, aliases=(), **options):
        parser = ArgumentParser(**options)
        self.choices.update(dict.fromkeys([name, *aliases], parser))
        return parser


class ArgumentParser:
    def __init__(self, *arguments, parents=(), add_help=True, argument_default=None, **options):
        self._actions = [action for parent in parents for action in parent._actions]
        self._defaults = {name: value for parent in parents for name, value in parent._defaults.items()}
        self._argument_default = argument_default
        self._subparsers = None
        if add_help:
            self.add_argument("-h", "--help", action="help")

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return _model.unknown("it belongs to argparse")

    def add_argument(self, *names, action="store", dest=None, **options):
        flags = [name for name in names if name.startswith("-")]
        if dest is None:
            dest = (
                ([name for name in flags if name.startswith("--")] or flags)[0].lstrip("-").replace("-", "_")
                if flags
                else names[0]
            )
        options.setdefault("default", self._defaults.get(dest, self._argument_default))
        if not isinstance(action, str):
            made = action(option_strings=flags, dest=dest, **options)
        else:
            made = _Named(flags, dest, **options)
            made.kind = action
            if action in _TAKES_NOTHING:
                made.nargs = 0
            if action in ("store_true", "store_false"):
                made.const = action == "store_true"
                made.default = not made.const if made.default is None else made.default
            elif action in ("help", "version"):
                made.default = SUPPRESS
        self._actions.append(made)
        return made

    def add_argument_group(self, *arguments, **options):
        return self

    add_mutually_exclusive_group = add_argument_group

    def add_subparsers(self, *, dest=None, **options):
        self._subparsers = _Subparsers(dest)
        return self._subparsers

    def set_defaults(self, **values):
        self._defaults.update(values)
        for action in self._actions:
            action.default = values.get(action.dest, action.default)

    def get_default(self, dest):
        return next((each.default for each in self._actions if each.dest == dest), self._defaults.get(dest))

    def exit(self, status=0, message=None):
        raise SystemExit(status)

    def error(self, message):
        raise SystemExit(2)

    def parse_args(self, args=None, namespace=None):
        namespace, undeclared = self.parse_known_args(args, namespace)
        may_refuse = undeclared or type(self).error is not ArgumentParser.error
        if may_refuse and _model.perhaps("argparse may refuse the command line"):
            self.error("")
        return namespace

    def parse_known_args(self, args=None, namespace=None):
        namespace = Namespace() if namespace is None else namespace
        by_flag = {flag: action for action in self._actions for flag in action.option_strings}
        arities = {flag: 1 if action.nargs is None else action.nargs for flag, action in by_flag.items()}
        positional = [action for action in self._actions if not action.option_strings]
        limit = len(positional) + 1 if self._subparsers else None
        found, words, left, undeclared, more = _command_line.scan(
            sys.argv[1:] if args is None else args, arities, limit
        )
        given = [by_flag[flag] for flag, _ in found]
        for action in self._actions:
            if action.default is not SUPPRESS and not hasattr(namespace, action.dest):
                is_text = action not in given and isinstance(action.default, str)
                setattr(
                    namespace,
                    action.dest,
                    _model.by_default(_convert(action, action.default) if is_text else action.default),
                )
        for name, value in self._defaults.items():
            if not hasattr(namespace, name):
                setattr(namespace, name, value)
        for flag, values in found:
            by_flag[flag](self, namespace, _shape(by_flag[flag], values), flag)
        for index, action in enumerate(positional):
            spare = max(len(words) - len(positional[index + 1 :]), 0)
            taken = 1 if action.nargs in (None, OPTIONAL) else action.nargs if isinstance(action.nargs, int) else spare
            if words[:taken] or (action.nargs in (ZERO_OR_MORE, REMAINDER) and action.default is None):
                action(self, namespace, _shape(action, words[:taken]), None)
                given.append(action)
            words = words[taken:]
        for action in self._actions:
            if action not in given and action.default is not SUPPRESS:
                self._left_out(action, namespace, more)
        if self._subparsers:
            undeclared += self._descend(namespace, words[0] if words else _model.derived(*more) if more else None, left)
        return namespace, undeclared if self._subparsers else [*undeclared, *words]

    parse_intermixed_args = parse_args

    def _left_out(self, action, namespace, more):
        if action.required or not (action.option_strings or action.nargs in (OPTIONAL, ZERO_OR_MORE, REMAINDER)):
            absent = _model.derived(*more) if more else _model.fail("SystemExit", "a required argument isn't given")
            setattr(namespace, action.dest, absent)
        elif _command_line.may_be_given(more, action.nargs == 0):
            setattr(
                namespace, action.dest, _model.unknown("it is given on the command line", doubtful=action.nargs != 0)
            )

    def _descend(self, namespace, name, words):
        if self._subparsers.dest is not None:
            setattr(namespace, self._subparsers.dest, name)
        if name is None:
            return []
        parser = self._subparsers.choices.get(name)
        if parser is None:
            _model.fail("SystemExit", "there is no such command")
            return []
        inner, undeclared = parser.parse_known_args(words)
        namespace.__dict__.update(inner.__dict__)
        return undeclared
