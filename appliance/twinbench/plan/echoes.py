"""A variable's value where it comes back in text: whole, escaped, wrapped, in part or cut short."""

import html
import json
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import quote, quote_plus, unquote

from twinbench.text import printable

# What quoting, wrapping and joining lines put between a value's characters, or take away.
_NOISE = re.compile(r"""[\s\\|'"]""")
_LONG = 8  # from this length, a value's characters do not meet by chance
_SHORTEST = 4
_SHORTEST_CUT_TEXT = 200  # the runner shortens no text to less
_CUT_AFTER = re.compile(r"""['").]*$""", re.MULTILINE)
_CUT_BEFORE = re.compile(r"(?:^|: )[ \t]*\Z", re.MULTILINE)
_PASSWORD = re.compile(
    r"""://[^:/@\s]*:([^@\s]+)@|(?:password|pwd|secret|token)=["']?([^\s;&"']+)""", re.IGNORECASE
)
_WORD_BREAK = re.compile(r"""[\s\\|'"`:@/=;,&?<>(){}]+""")

Span = tuple[int, int, str]  # start, end and marker


class Wanted(NamedTuple):
    text: str
    marker: str
    after: str | None = None  # the name that must stand before it, if it says too little alone


class Echoes:
    def __init__(self, wanted: Iterable[Wanted], cut: bool = False, inside: bool = False) -> None:
        """With `cut`, the start or the end of a value counts where a text may have been cut.

        With `inside`, a short value counts within a longer word or number too.
        """
        self._cut = cut
        patterns: dict[str, str] = {}
        self._long: dict[str, str] = {}
        for text, marker, after in wanted:
            if after:
                start = rf"""(?<!\w){after}\\?["']?(?: ?= ?|: ?)\\?["']?"""
                patterns.setdefault(rf"{start}({re.escape(text)})(?![.,]?\w)", marker)
                continue
            for form in _forms(text):
                if len(bare := _NOISE.sub("", form)) >= _LONG and not _is_number(form):
                    self._long.setdefault(bare, marker)
                elif form:
                    patterns.setdefault(f"({re.escape(form)})" if inside else _alone(form), marker)
        self._compiled = [(re.compile(each), marker) for each, marker in patterns.items()]

    def hide(self, text: str) -> str:
        if not (self._compiled or self._long):
            return text
        shown = printable(text)  # or a colour inside a value would keep it from being found
        spans = list(self._find_long(shown))
        for pattern, marker in self._compiled:
            spans += [(*match.span(1), marker) for match in pattern.finditer(shown)]
        parts, done = [], 0
        for start, end, marker in sorted(spans, key=lambda span: (span[0], -span[1])):
            if end > done:
                parts += [shown[done:start], marker]
                done = end
        return "".join([*parts, shown[done:]]) if spans else text

    def _find_long(self, text: str) -> Iterator[Span]:
        bare, places = _NOISE.sub("", text), list[int]()
        may_be_cut = self._cut and len(text) >= _SHORTEST_CUT_TEXT
        for form, marker in self._long.items():
            for first, last in _find_pieces(form, bare, may_be_cut):
                places = places or [at for at, each in enumerate(text) if not _NOISE.match(each)]
                start, end = places[first], places[last - 1] + 1
                if (
                    last - first == len(form)
                    or (form.startswith(bare[first:last]) and _CUT_AFTER.match(text, end))
                    or (
                        form.endswith(bare[first:last])
                        and _CUT_BEFORE.search(text, max(start - 8, 0), start)
                    )
                ):
                    yield start, end, marker


def find_parts(value: str) -> Iterator[str]:
    """What a program may repeat alone: a long line, or a word that no language has."""
    yield from (line.strip() for line in value.splitlines() if len(line.strip()) >= 2 * _LONG)
    for word in _WORD_BREAK.split(value):
        is_mixed = re.search(r"\d", word) and re.search(r"[^\W\d_]{2}", word)
        if len(word) >= 2 * _LONG or (is_mixed and len(word) > _SHORTEST + 1):
            yield word


def find_passwords(value: str) -> Iterator[str]:
    """Those inside a URL or a connection string."""
    for in_url, named in _PASSWORD.findall(value):
        yield from (in_url or named, unquote(in_url or named))


def _forms(value: str) -> list[str]:
    escaped = (json.dumps(value)[1:-1], json.dumps(value, ensure_ascii=False)[1:-1])
    encoded = (html.escape(value), quote(value), quote(value, safe=""), quote_plus(value))
    return list(dict.fromkeys([printable(value).strip(), *escaped, *encoded]))


def _is_number(text: str) -> bool:
    return bool(re.fullmatch(r"[\d.]+", text))


def _alone(form: str) -> str:
    """Digits are no value inside a longer number, nor letters inside a longer word."""
    letter = r"[^\W\d_]"
    word_start = f"(?:(?<!{letter})|(?<=-{letter}))"  # also after an option, as in mysql -pWORD
    before = r"(?<!\d)(?<!\d[.,])" * form[0].isdigit() + word_start * form.isalpha()
    after = r"(?![.,]?\d)" * form[-1].isdigit() + f"(?!{letter})" * form.isalpha()
    return f"{before}({re.escape(form)}){after}"


def _find_pieces(form: str, text: str, partly: bool) -> Iterator[tuple[int, int]]:
    """Where `text` has all of `form` or, if `partly`, its start or its end."""
    for at in _find_all(form[:_SHORTEST] if partly else form, text):
        yield at, at + _count_alike(form, text[at : at + len(form)])
    for at in _find_all(form[-_SHORTEST:], text) if partly else ():
        end = at + _SHORTEST
        yield end - _count_alike(form[::-1], text[max(end - len(form), 0) : end][::-1]), end


def _find_all(part: str, text: str) -> Iterator[int]:
    at = -1
    while (at := text.find(part, at + 1)) >= 0:
        yield at


def _count_alike(one: str, other: str) -> int:
    """The length of the start that they share."""
    return bisect_left(range(1, len(other) + 1), True, key=lambda n: one[:n] != other[:n])
