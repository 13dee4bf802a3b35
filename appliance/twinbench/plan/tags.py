"""The words by which runs are found again."""

import re
from collections.abc import Iterable

from twinbench.errors import InputError
from twinbench.plan.units import quoted


def read_tags(typed: Iterable[str]) -> tuple[str, ...]:
    """Commas set several apart."""
    tags = dict.fromkeys(tag.strip() for text in typed for tag in text.split(","))
    if (
        wrong := next((x for x in tags if not re.fullmatch(r"\w[\w.+:/=@-]{0,63}", x)), None)
    ) is not None:
        raise InputError(
            f"{quoted(wrong)} is not a valid tag",
            "Use up to 64 letters, digits and . _ + - : / = @ signs, the first a letter or digit.",
        )
    return tuple(tags)
