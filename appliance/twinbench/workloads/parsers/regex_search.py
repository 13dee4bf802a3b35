"""A program that finds each pattern's last match, and that the kernel ends if it takes too long.

It prints a line for each: where the match and its group begin, and where the group and it end.
"""

import json
import re
import resource
import sys

_MEMORY = 1 << 30


def main() -> None:
    seconds = int(sys.argv[1])
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
    resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, _MEMORY))
    text, patterns = json.load(sys.stdin)
    for pattern in patterns:
        span = []
        for match in re.finditer(pattern, text, re.MULTILINE):
            if match[1] is not None:
                span = [match.start(), *match.span(1), match.end()]
        print(span, flush=True)


if __name__ == "__main__":
    main()
