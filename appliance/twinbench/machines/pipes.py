"""Reading what another process prints, as it comes."""

import threading
from collections.abc import Callable
from functools import partial
from typing import IO


def follow(
    stream: IO[bytes] | None, on_data: Callable[[bytes], None], on_end: Callable[[], None]
) -> threading.Thread:
    def read() -> None:
        assert stream
        with stream:
            for data in iter(partial(stream.read, 65536), b""):
                on_data(data)
        on_end()

    thread = threading.Thread(target=read, daemon=True)
    thread.start()
    return thread
