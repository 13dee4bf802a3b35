"""What no honest agent's message goes beyond, whatever it answers."""

import re

MAX_VALUES = 20_000  # a guest with 1,024 CPUs sends about a tenth of this
MAX_NUMBER = 1e30  # sums and products of these stay finite

_SURROGATE = re.compile("[\ud800-\udfff]")  # JSON can spell one, and UTF-8 cannot store it


def is_plausible(message: object) -> bool:
    values = [message]
    for value in values:
        if isinstance(value, dict | list):
            if len(values) + len(value) > MAX_VALUES:
                return False
            values += [*value, *value.values()] if isinstance(value, dict) else value
        elif isinstance(value, str):
            if _SURROGATE.search(value):
                return False
        elif isinstance(value, int | float) and not abs(value) <= MAX_NUMBER:
            return False
    return True
