from twinbench.machines.libvirt import streams
from twinbench.machines.libvirt.streams import Stream

WOULD_BLOCK = -2


class Reader:
    """libvirt's end of a stream, which takes as many bytes each time as `appetites` say."""

    def __init__(self, *appetites):
        self.taken, self.ends, self._appetites = b"", 0, iter(appetites)

    def eventAddCallback(self, *_):
        pass

    def send(self, data):
        count = next(self._appetites, WOULD_BLOCK)
        self.taken += data[: max(count, 0)]
        return count

    def end(self):
        self.ends += 1


def test_a_slow_reader_gets_every_byte_once():
    reader = Reader(2, WOULD_BLOCK, WOULD_BLOCK, 1, 3)
    Stream(reader, print, reader.end).send(b"abcdef")
    assert (reader.taken, reader.ends) == (b"abcdef", 0)


def test_a_guest_that_stops_reading_does_not_hold_the_runner_for_ever(monkeypatch):
    monkeypatch.setattr(streams, "_STALL_SECONDS", 0.2)
    reader = Reader(2)
    Stream(reader, print, reader.end).send(b"abcdef")
    assert (reader.taken, reader.ends) == (b"ab", 1)
