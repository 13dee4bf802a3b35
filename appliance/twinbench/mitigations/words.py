"""Command lines, split as Linux splits them."""

from dataclasses import dataclass
from itertools import takewhile

from twinbench.text import split_cmdline

# Of every guest. A panic reboots after the console has drained. A busy host can fail the kernel's
# timer test. The ciphers' self-tests take a tenth of a boot, and leave nothing behind.
COMMON_WORDS = "quiet panic=2 no_timer_check cryptomgr.notests"


@dataclass(frozen=True)
class Word:
    text: str  # as written

    @property
    def bare(self) -> str:
        """Without quotes, which boot loaders move about."""
        return self.text.replace('"', "")

    @property
    def name(self) -> str:
        """Linux reads a hyphen in a name as an underscore."""
        return self.bare.partition("=")[0].replace("-", "_")

    @property
    def value(self) -> str | None:
        _, equals, value = self.bare.partition("=")
        return value if equals else None


def split_words(cmdline: str) -> list[Word]:
    return [Word(text) for text in split_cmdline(cmdline)]


def kernel_words(cmdline: str) -> list[Word]:
    """Those after a lone -- are for user space."""
    return list(takewhile(lambda word: word.bare != "--", split_words(cmdline)))


def holds(cmdline: str, word: Word) -> bool:
    return any(other.bare == word.bare for other in split_words(cmdline))
