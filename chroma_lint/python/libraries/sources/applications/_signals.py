"""The signals of blinker and Django. A receiver is taken to live for as long as it is connected."""

import contextlib

import _handlers
import _model
import _web

ANY = object()


class Signal(_web.Open):
    ANY = ANY

    def __init__(self, *arguments, **options):
        self.is_muted = False
        self.receivers = {}
        self._senders = {}

    def connect(self, receiver, sender=ANY, weak=True):
        self.receivers[receiver] = receiver
        self._senders[receiver] = [*self._senders.get(receiver, ()), sender]
        _handlers.hold(self, receiver)
        return receiver

    def connect_via(self, sender, weak=False):
        return lambda receiver: self.connect(receiver, sender)

    def disconnect(self, receiver, sender=ANY):
        others = [each for each in self._senders.pop(receiver, ()) if sender is not ANY and each != sender]
        self.receivers.pop(receiver, None)
        for each in others:
            self.connect(receiver, each)

    @contextlib.contextmanager
    def connected_to(self, receiver, sender=ANY):
        self.connect(receiver, sender)
        try:
            yield
        finally:
            self.disconnect(receiver)

    @contextlib.contextmanager
    def muted(self):
        self.is_muted = True
        try:
            yield
        finally:
            self.is_muted = False

    def receivers_for(self, sender):
        return [each for each in self.receivers if any(own is ANY or own == sender for own in self._senders[each])]

    def has_receivers_for(self, sender):
        return bool(self.receivers_for(sender))

    def send(self, sender=None, /, *, _async_wrapper=None, _sync_wrapper=None, **keywords):
        return [] if self.is_muted else [(each, each(sender, **keywords)) for each in self.receivers_for(sender)]

    send_async = send

    def _run_anything(self):
        _model.may_call("the signal may be sent", *self.receivers)


class Namespace(dict):
    def signal(self, name, doc=None):
        if name not in self:
            self[name] = Signal()
            self[name].name = name
        return self[name]


default_namespace = Namespace()
signal = default_namespace.signal


class DjangoSignal(Signal):
    def connect(self, receiver, sender=None, *arguments, **options):
        Signal.connect(self, receiver, ANY if sender is None else sender)

    def disconnect(self, receiver=None, sender=None, dispatch_uid=None):
        Signal.disconnect(self, receiver, ANY if sender is None else sender)

    def send(self, sender, **named):
        return [(each, each(signal=self, sender=sender, **named)) for each in self.receivers_for(sender)]

    def send_robust(self, sender, **named):
        receivers = self.receivers_for(sender)
        return [(each, _handlers.survive(each, signal=self, sender=sender, **named)) for each in receivers]

    asend = send
    asend_robust = send_robust
