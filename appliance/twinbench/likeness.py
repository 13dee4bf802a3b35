"""Whether one word could be a slip for another: spelt nearly alike, and no different in sense."""

import re
from collections import Counter
from collections.abc import Collection
from difflib import SequenceMatcher
from itertools import pairwise

NEAR = 0.65  # two letters of three

# Each line is a question, and its parts are answers that exclude each other.
_RIVALS = [
    [side.split() for side in line.split("|")]
    for line in (
        "on yes true enable with always allow | off no none false disable without never deny",
        "high more max up large big long fast | low less min down small short slow",
        "better best gain pass | worse worst loss fail",
        "start first before begin | stop last after end",
        "in | out",
        "read | write",
        "send sent tx | receive recv rx",
        "client | server",
        "host | guest",
        "pv | pvh | hvm | kvm",
    )
]
# A last "disable" is just part of a name, as in the kernel's spec_store_bypass_disable.
_NEGATION = re.compile(r"(?<![a-z])(?:no[nt]?|un|in|de|dis(?!able$)|without|a(?=sync))|off")


def find_meant(word: str, choices: Collection[str], cutoff: float) -> str | None:
    """All are in lower case. `cutoff` is the share of the letters that must match."""
    near = sorted((_slips(word, each), each) for each in choices if _likeness(word, each) >= cutoff)
    if not near:
        return None
    (fewest, best), *others = near
    is_doubtful = (
        any(count == fewest and each != f"{best}s" for count, each in others)
        or (fewest > 1 and any(word in each and best not in each for each in choices))  # a stem
        or _differ_in_a_part(word, best)
        or any(_take_sides(word, best, sides) for sides in _RIVALS)
        or _negates(word, best)
        or _negates(best, word)
    )
    return None if is_doubtful else best


def _slips(word: str, choice: str) -> float:
    """How many letters must be added, dropped or changed. Swapping two is half a slip."""
    rows = [[float(count) for count in range(len(choice) + 1)]]
    for at, letter in enumerate(word):
        row = [at + 1.0]
        for place, (diagonal, above) in enumerate(pairwise(rows[-1])):
            least = min(above + 1, row[-1] + 1, diagonal + (letter != choice[place]))
            if at and place and word[at - 1 : at + 1] == choice[place] + choice[place - 1]:
                least = min(least, rows[-2][place - 1] + 0.5)
            row.append(least)
        rows.append(row)
    return rows[-1][-1]


def _likeness(word: str, choice: str) -> float:
    return SequenceMatcher(None, choice, word).ratio()


def _differ_in_a_part(word: str, choice: str) -> bool:
    """A shared part makes max_time look like max_size, and 6.1 like 6.12."""
    numbers = [re.findall(r"\d+", each) for each in (word, choice)]
    if all(numbers) and numbers[0] != numbers[1]:
        return True
    ours, theirs = (re.findall(r"\d+|[^\W\d_]+", each) for each in (word, choice))
    only_ours = "".join(part for part in ours if part not in theirs)
    only_theirs = "".join(part for part in theirs if part not in ours)
    shared = set(ours) & set(theirs)
    return bool(shared and only_ours and only_theirs) and _likeness(only_ours, only_theirs) < NEAR


def _take_sides(word: str, choice: str, sides: list[list[str]]) -> bool:
    """Answers are counted, also inside words: poweron has one, but so has any 'mitigation'."""
    side_of = {answer: number for number, side in enumerate(sides) for answer in side}
    pattern = "|".join(sorted(side_of, key=len, reverse=True))
    ours, theirs = (Counter(map(side_of.get, re.findall(pattern, each))) for each in (word, choice))
    return bool(ours - theirs and theirs - ours)


def _negates(word: str, other: str) -> bool:
    """Whether `word` has a negation that `other` lacks altogether."""
    return any(
        _slips(word[: found.start()] + word[found.end() :], other) + len(found[0])
        <= _slips(word, other) + 0.5
        for found in _NEGATION.finditer(word)
    )
