"""From a file's bytes to TOML tables, however an editor saved it."""

import re
import tomllib
from typing import Any

from twinbench.decoding import decode
from twinbench.errors import PlanError
from twinbench.plan.units import format_size, quoted

MAX_BYTES = 256 * 1024

# tomllib's time grows with the square of a key's depth.
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){64}""")
# What is in the failing line or in tomllib's message -> the likely fix.
_HINTS = [
    (r"\A```", "Remove the lines of backticks that came with the copied text."),
    ("[\u2018\u2019\u201c\u201d]", 'Replace the curly quotes with straight ones (").'),
    ("[\u00a0\u2007\u202f\u200b]", "Retype the line: it has an invisible or no-break space."),
    ("twice|overwrite|Duplicate", "Give each key once, and each workload its own [[workloads]]."),
    (r"Unescaped '\\'|hex value", "Put text that has backslashes in 'single quotes'."),
    (r"\A\s*[\w.-]+\s*=\s*\[?\s*[^\s\"'\[{]", 'Put text and units in quotes: memory = "2G".'),
    (r"\A\s*\[", 'Close the brackets, and quote a name with spaces or accents: [arms."my arm"].'),
]


class PaddedDecimal(float):
    """One that was written with zeros at its end, as a version such as 1.10 is."""


def read_toml(content: str | bytes, source: str) -> dict[str, Any]:
    if len(content) > MAX_BYTES:
        raise PlanError(
            source,
            "",
            f"the file is larger than {format_size(MAX_BYTES)}",
            "Check that this is the right file. Long scripts belong in files of their own.",
        )
    text = content if isinstance(content, str) else decode(content)
    text = re.sub(r"\r+\n?", "\n", text.lstrip("\ufeff"))
    too_deep = PlanError(source, "", "keys or lists are nested too deeply", "Flatten them.")
    if _DEEP_KEY.search(text):
        raise too_deep
    try:
        document = tomllib.loads(text, parse_float=_decimal)
        repr(document)  # a hexadecimal number may be too long for any message to show
    except RecursionError:
        raise too_deep from None
    except ValueError as error:  # TOMLDecodeError, or an integer of thousands of digits
        raise _syntax_error(str(error), text, source) from None
    return document


def _decimal(written: str) -> float:
    return PaddedDecimal(written) if re.search(r"\.[0-9]+0$", written) else float(written)


def _syntax_error(message: str, text: str, source: str) -> PlanError:
    lines = text.rstrip().split("\n")
    reason, _, place = message.rpartition(" (at ")
    if not reason:
        return PlanError(source, "", "a number has too many digits", "Shorten it.")
    position = re.match(r"line (\d+)", place)
    number = min(int(position[1]), len(lines)) if position else len(lines)
    line = lines[number - 1].strip(" \t")
    hint = next(
        (hint for pattern, hint in _HINTS if re.search(pattern, f"{line}\n{reason}")),
        'Each line is a [table] or key = "value"; close every quote and bracket.',
    )
    table = next((each for each in reversed(lines[:number]) if each.lstrip()[:1] == "["), "")
    if re.search(r"\benv\b", f"{table} {line}"):
        line = re.sub(r"(?<=[=:]).+", " ...", line)  # a variable's value may be a password
    problem = f"{quoted(line)} is not valid TOML ({reason[:100]})"
    return PlanError(source, f"line {number}", problem, hint)
