"""A libvirt stream to a guest's console or channel."""

import contextlib
import threading
import time
from collections.abc import Callable

import libvirt

_WOULD_BLOCK = -2
_STALL_SECONDS = 60
_EVENTS = (
    libvirt.VIR_STREAM_EVENT_READABLE
    | libvirt.VIR_STREAM_EVENT_ERROR
    | libvirt.VIR_STREAM_EVENT_HANGUP
)


class Stream:
    """Always drained, so that a guest that floods it fills nobody's memory."""

    def __init__(
        self,
        stream: libvirt.virStream,
        on_data: Callable[[bytes], None],
        on_end: Callable[[], None],
    ) -> None:
        self._stream, self._on_data, self._on_end = stream, on_data, on_end
        self._closed = threading.Event()
        stream.eventAddCallback(_EVENTS, self._on_event, None)

    def send(self, data: bytes) -> None:
        """A guest that takes nothing for a long time counts as gone."""
        last_taken = time.monotonic()
        with contextlib.suppress(libvirt.libvirtError):
            while data and time.monotonic() - last_taken < _STALL_SECONDS:
                if (taken := self._stream.send(data[:65536])) > 0:
                    data, last_taken = data[taken:], time.monotonic()
                else:
                    time.sleep(0.001)
        if data:
            self._on_end()

    def close(self) -> None:
        self._stop_listening()
        with contextlib.suppress(libvirt.libvirtError):
            self._stream.abort()

    def _on_event(self, _stream: object, _events: int, _opaque: None) -> None:
        with contextlib.suppress(libvirt.libvirtError):
            while data := self._stream.recv(65536):
                if data == _WOULD_BLOCK:
                    return
                self._on_data(data)
        self._stop_listening()
        self._on_end()

    def _stop_listening(self) -> None:
        if not self._closed.is_set():
            self._closed.set()
            with contextlib.suppress(libvirt.libvirtError):
                self._stream.eventRemoveCallback()
