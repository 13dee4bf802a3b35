"""Whatever a guest answers, a call gives a reply that can be stored, or an error fit to show."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinbench.agent.frames import encode
from twinbench.errors import TwinbenchError
from twinbench.machines import agent_client
from twinbench.machines.agent_client import AgentClient
from twinbench.machines.console import Console
from twinbench.mitigations.observation import Observation
from twinbench.plan.model import Arm
from twinbench.text import printable
from twinbench.verify.arms import verify_arm
from twinbench.verify.changes import differences
from twinbench.verify.tidy import tidied

ARM = Arm(name="a", virt="kvm", cmdline="pti=on", vcpus=1, memory=2**30, env={"A": "b"})
HONEST = {"kernel": "6.12", "cmdline": "pti=on", "virt": "kvm", "memory": 2**30}
TEXT = st.text("a =\n\r\x00\x1b[]\x9b\u202e\ud800é", max_size=8)
VALUES = st.recursive(
    st.none() | TEXT | st.floats() | st.integers() | st.just(10**400),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=3,
)


@pytest.fixture(autouse=True, scope="module")
def short_waits():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(agent_client, "_PANIC_DRAIN_SECONDS", 0)
        yield


def observe(stream, size=4096):
    """The guest sends `stream` in pieces of `size`, and hangs up. None if that is an error."""

    def answer(_request):
        for at in range(0, len(stream), size):
            client.on_data(stream[at : at + size])
        client.on_end()

    client = AgentClient("a", Console(), lambda: None)
    client.attach(answer)
    try:
        return client.call("observe", Observation, 5)
    except TwinbenchError as error:
        message = error.message
    assert message == printable(message)
    return None


@given(st.binary(max_size=60), st.binary(max_size=60), st.integers(1, 40))
def test_a_reply_is_found_amid_any_bytes_however_they_are_split(before, after, size):
    stream = before + encode({"id": 1, "result": HONEST}) + after
    assert observe(stream, size) == Observation(**HONEST)


@given(st.dictionaries(st.sampled_from(["id", "result", "error"]), VALUES))
def test_a_message_without_a_result_of_the_right_shape_is_an_error(message):
    assert observe(encode({"id": 1} | message)) is None


@pytest.mark.parametrize("fields", [["cmdline", "kernel", "memory"], Observation.model_fields])
@given(data=st.data(), value=VALUES)
def test_any_observation_is_refused_or_can_be_verified_and_stored(fields, data, value):
    lie = {data.draw(st.sampled_from(list(fields))): value}
    if seen := observe(encode({"id": 1, "result": HONEST | lie})):
        seen = tidied(seen, ARM.env)
        assert Observation.model_validate_json(seen.model_dump_json()) == seen
        shown = [problem.reason for problem in verify_arm(ARM, seen, kernel="6.12").problems]
        shown += [each.arm for each in differences(Observation(**HONEST), seen)]
        assert all(text == printable(text) and "\n" not in text for text in shown)
