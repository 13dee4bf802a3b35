"""What libvirt knows of a guest that no longer answers: whether something else did it."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator

import libvirt

from twinbench.errors import FaultKind

Cause = tuple[FaultKind, str]

_NEWS_SECONDS = 5  # for the event that follows the end of a guest's stream
_STUCK_SECONDS = 120
_LOOK_SECONDS = 10

_DESTROYED: Cause = "destroyed", "was destroyed from outside"
_NO_ROOM: Cause = "disk-full", "could not write to its disk"
_EVENTS: dict[tuple[int, int], Cause] = {
    (libvirt.VIR_DOMAIN_EVENT_STOPPED, libvirt.VIR_DOMAIN_EVENT_STOPPED_DESTROYED): _DESTROYED,
    (libvirt.VIR_DOMAIN_EVENT_SHUTDOWN, libvirt.VIR_DOMAIN_EVENT_SHUTDOWN_HOST): _DESTROYED,
    (libvirt.VIR_DOMAIN_EVENT_STOPPED, libvirt.VIR_DOMAIN_EVENT_STOPPED_FAILED): (
        "destroyed",
        "lost its QEMU process, which crashed or was killed",
    ),
    (libvirt.VIR_DOMAIN_EVENT_SUSPENDED, libvirt.VIR_DOMAIN_EVENT_SUSPENDED_IOERROR): _NO_ROOM,
}


class DomainEvents:
    """`give_up` is called when waiting for the guest has become pointless."""

    def __init__(
        self, connection: libvirt.virConnect, domain: libvirt.virDomain, give_up: Callable[[], None]
    ) -> None:
        self._connection, self._domain, self._give_up = connection, domain, give_up
        self._cause: Cause | None = None
        self._stream_ended = False
        self._stopped = threading.Event()
        self._closed = threading.Event()
        self._deadline: float | None = None  # of the call to libvirt that is under way
        self._watch = connection.domainEventRegisterAny(
            domain, libvirt.VIR_DOMAIN_EVENT_ID_LIFECYCLE, self._on_event, None
        )
        # One for the whole boot: a timer's thread for each call would cost more than the call.
        threading.Thread(target=self._end_if_stuck, name="stuck guest", daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        with contextlib.suppress(libvirt.libvirtError):
            self._connection.domainEventDeregisterAny(self._watch)

    def on_stream_end(self) -> None:
        self._stream_ended = True
        self._give_up()

    def find(self, should_run: bool) -> Cause | None:
        """None if the guest has only itself to blame."""
        try:
            state = self._domain.state()[0]
        except libvirt.libvirtError:
            state = None
        if state is None or self._stream_ended:
            self._stopped.wait(_NEWS_SECONDS)
        elif state == libvirt.VIR_DOMAIN_PAUSED and should_run and not self._cause:
            return "destroyed", "was paused from outside"
        return self._cause

    @contextlib.contextmanager
    def within_reason(self) -> Iterator[None]:
        """libvirt waits for a frozen QEMU without end, but can still destroy it."""
        self._deadline = time.monotonic() + _STUCK_SECONDS
        try:
            yield
        finally:
            self._deadline = None

    def _end_if_stuck(self) -> None:
        while not self._closed.wait(_LOOK_SECONDS):
            if (deadline := self._deadline) and time.monotonic() > deadline:
                self._cause = "hung", f"did not obey libvirt for {_STUCK_SECONDS} s"
                with contextlib.suppress(libvirt.libvirtError):
                    self._domain.destroy()
                return

    def _on_event(self, _link: object, _domain: object, event: int, detail: int, _: None) -> None:
        self._cause = self._cause or _EVENTS.get((event, detail))
        if event == libvirt.VIR_DOMAIN_EVENT_STOPPED:
            self._stopped.set()
        elif self._cause == _NO_ROOM:  # QEMU has paused it, and it would seem to hang
            self._give_up()
