import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinbench.agent.frames import MAX_FRAME, VERSION, Decoder, encode

MESSAGE = {"id": 7, "result": {"stdout": "time=12.5"}}
NEXT = {"id": 8}
MESSAGES = st.dictionaries(st.text(), st.text() | st.integers(), max_size=3)


def framed(body, version=VERSION):
    return b"@TB%d %08x %s\n" % (version, zlib.crc32(body), body)


@given(st.lists(MESSAGES, max_size=3), st.integers(1, 50))
def test_messages_survive_however_the_stream_is_split(messages, size):
    stream, decoder = b"".join(map(encode, messages)), Decoder()
    parts = [decoder.feed(stream[at : at + size]) for at in range(0, len(stream), size)]
    assert [message for part in parts for message in part.messages] == messages
    assert not any(part.damaged or part.other_text for part in parts)


def test_a_frame_is_one_printable_line():
    message = {"text": "".join(map(chr, range(300))) + encode(MESSAGE).decode()}
    assert all(0x20 <= byte < 0x7F for byte in encode(message).strip(b"\n"))
    assert Decoder().feed(encode(message)).messages == [message]


def test_kernel_messages_and_a_terminals_line_ends_do_no_harm():
    stream = b"[1.0] one\n[1.1] unfinished" + encode(MESSAGE) + b"[1.2] two\n"
    assert Decoder().feed(stream.replace(b"\n", b"\r\n")) == (
        [MESSAGE],
        b"[1.0] one\n[1.1] unfinished\n[1.2] two\n",
        False,
    )


def test_no_changed_byte_gets_through_or_harms_the_next_frame():
    frame = encode(MESSAGE)
    for at in range(1, len(frame)):
        changed = frame[:at] + bytes([frame[at] ^ 1]) + frame[at + 1 :]
        assert Decoder().feed(changed + encode(NEXT)).messages == [NEXT]


@pytest.mark.parametrize(
    "bad",
    [
        encode(MESSAGE)[:20] + b"[1.0] a kernel message\n" + encode(MESSAGE)[20:],
        encode(MESSAGE)[:-5],
        framed(b"{"),
        framed(b"[1]"),
        framed(b'{"a":"\xff"}'),
        framed(b"[" * 100_000),
    ],
    ids=["interrupted", "cut", "no-json", "no-object", "no-utf8", "deep"],
)
def test_damage_is_reported(bad):
    decoded = Decoder().feed(bad + encode(NEXT))
    assert (decoded.messages, decoded.damaged) == ([NEXT], True)


def test_another_versions_frame_is_not_read():
    assert Decoder().feed(framed(b"{}")).messages == [{}]
    assert Decoder().feed(framed(b"{}", VERSION + 1)).messages == []


@pytest.mark.parametrize(("size", "fits"), [(MAX_FRAME - 100, True), (MAX_FRAME, False)])
def test_a_frame_has_a_size_limit(size, fits):
    decoded = Decoder().feed(encode({"text": "x" * size}))
    assert (len(decoded.messages), decoded.damaged) == (int(fits), not fits)


def test_an_endless_line_is_dropped_and_not_kept():
    decoder = Decoder()
    assert not decoder.feed(b"x" * MAX_FRAME).damaged
    assert decoder.feed(b"x").damaged
    assert decoder.feed(encode(NEXT)) == ([NEXT], b"", False)
