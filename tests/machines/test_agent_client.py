import pytest

from twinbench.agent.frames import encode
from twinbench.errors import MachineError
from twinbench.machines import agent_client
from twinbench.machines.agent_client import AgentClient, AgentRefusedError
from twinbench.machines.console import Console
from twinbench.machines.replies import Count

GOOD = encode({"id": 1, "result": {"count": 7}})
DAMAGED = GOOD.replace(b"count", b"c[ 1.5] oops")


class Scripted:
    """A guest that answers each request with the next of `replies`; None ends its stream."""

    def __init__(self, *replies, checkpoint=lambda: None):
        self.console, self.sent, self._replies = Console(), [], list(replies)
        self.client = AgentClient("on", self.console, checkpoint)
        self.client.attach(self._answer)

    def _answer(self, request):
        self.sent.append(request)
        reply = self._replies.pop(0) if self._replies else b""
        self.client.on_end() if reply is None else self.client.on_data(reply)

    def ask(self, wait=5):
        return self.client.call("stop_counting", Count, wait).count


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(agent_client, "_POLL_SECONDS", 0.01)
    monkeypatch.setattr(agent_client, "_PANIC_DRAIN_SECONDS", 0)


def test_a_reply_is_found_among_kernel_messages_and_stale_replies():
    guest = Scripted(b"[ 1.0] eth0: up\r\n" + encode({"id": 0, "result": {}}) + GOOD)
    assert (guest.ask(), guest.console.text()) == (7, "[ 1.0] eth0: up\n")


def test_a_damaged_reply_is_asked_for_again_with_the_same_request():
    guest = Scripted(DAMAGED, GOOD)
    assert guest.ask() == 7
    assert guest.sent == [guest.sent[0]] * 2


def test_a_link_that_damages_every_reply_is_not_asked_for_ever():
    guest = Scripted(*[DAMAGED] * 100)
    with pytest.raises(MachineError, match="gave no answer"):
        guest.ask(wait=0.1)
    assert len(guest.sent) <= 6


def test_a_refusal_is_no_failure_of_the_guest_and_cannot_drive_the_terminal():
    with pytest.raises(AgentRefusedError, match=r"^no disk$"):
        Scripted(encode({"id": 1, "error": "no \x1b[2Jdisk"})).ask()


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (None, "stopped during 'stop_counting'"),
        (b"Kernel panic - not syncing: no init\n", "(?s)panicked during .*no init"),
        (encode({"id": 1, "result": {"count": -1}}), "sent a malformed reply"),
        (encode({"id": 1, "result": {"count": float("nan")}}), "sent a malformed reply"),
        (encode({"id": 1}), "sent a malformed reply"),
    ],
)
def test_a_guest_that_fails_is_named_at_once_with_how(reply, message):
    with pytest.raises(MachineError, match=message) as caught:
        Scripted(reply).ask(wait=60)
    assert caught.value.message.startswith("Arm on ")


def test_a_checkpoint_abandons_a_long_wait():
    waits = iter(range(3))
    with pytest.raises(StopIteration):
        Scripted(checkpoint=lambda: next(waits)).ask(wait=60)
