"""YAML that a person typed: a value stays as it was written, and a small file stays small."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import yaml

from twinbench.decoding import decode
from twinbench.errors import InputError

MAX_BYTES = 1 << 20
MAX_VALUES = 10_000

# What is in the failing line -> the likely fix.
_HINTS = [
    (r"\A```", "Remove the lines of backticks that came with the copied text."),
    (r"\A *\t", "Indent with spaces, not with tabs."),
    (r"\A---", "Put all keys into one document, with no --- line between them."),
    (r": .*: |[:-] +[*&!%@`]", "Put the value in 'single quotes'."),
    ("", "Indent with spaces, and put a space after each colon and dash."),
]
# A web page's no-break spaces, where YAML needs plain ones: before a key or item, and after it.
_LINE_START = re.compile(r"(?m)^[ \xa0-]*+(?:[\w-]++:[ \xa0]++)?")


class _TooManyValuesError(Exception):
    pass


class _Loader(yaml.SafeLoader):
    """YAML 1.1 reads 0755 as 493, 1.10 as 1.1, and some MAC addresses as numbers in base 60."""

    _values = 0

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        self._values += 1
        if self._values > MAX_VALUES:
            raise _TooManyValuesError
        return super().compose_node(parent, index)

    def plain_number(self, node: yaml.ScalarNode) -> int | str:
        return int(node.value) if re.fullmatch(r"0|-?[1-9][0-9]{0,30}", node.value) else node.value


for _kind in ("int", "float", "timestamp", "value"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_kind}", _Loader.plain_number)


def read_entries(content: bytes, source: str) -> Iterator[tuple[str, Any, str | None]]:
    """Each top-level key in turn, with its value and any key that is given twice inside that."""
    if len(content) > MAX_BYTES:
        raise InputError(f"{source} is larger than 1 MiB.", "Shorten it.")
    text = _LINE_START.sub(lambda start: start[0].replace("\xa0", " "), decode(content))
    try:
        loader = _Loader(text)
        root = loader.get_single_node()
        if root is None or root.tag.endswith(":null"):
            return
        if not isinstance(root, yaml.MappingNode):
            hint = "Write `key: value` lines. A script goes under runcmd."
            raise InputError(f"{source} is not a cloud-config.", hint)
        _refuse_growth(root)
        repeated = [_find_repeated_key(value) for _, value in root.value]
        for (key, value), twice in zip(root.value, repeated, strict=True):
            yield str(key.value), loader.construct_document(value), twice
    except _TooManyValuesError:
        problem = f"{source} has over {MAX_VALUES:,} values or 1 MiB, with its aliases written out."
        raise InputError(problem, "Shorten it.") from None
    except yaml.MarkedYAMLError as error:
        number = error.problem_mark.line if error.problem_mark else 0
        line = "".join(text.splitlines()[number : number + 1])[:1000]
        hint = next(hint for pattern, hint in _HINTS if re.search(pattern, line))
        raise InputError(f"{source}, line {number + 1}: {error.problem}.", hint) from error
    except (yaml.YAMLError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"{source} is not YAML.", "Save it as plain text.") from error


def _walk(root: yaml.Node) -> Iterator[yaml.Node]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        if isinstance(node, yaml.MappingNode):
            pending += [part for pair in node.value for part in pair]
        elif isinstance(node, yaml.SequenceNode):
            pending += node.value


def _refuse_growth(root: yaml.Node) -> None:
    """Aliases are written out for cloud-init, and one may even stand inside itself."""
    values = letters = 0
    for node in _walk(root):
        if isinstance(node, yaml.ScalarNode):
            letters += len(node.value)
        else:
            values += len(node.value)
        if values > MAX_VALUES or letters > MAX_BYTES:
            raise _TooManyValuesError


def _find_repeated_key(root: yaml.Node) -> str | None:
    """YAML's readers keep the last and say nothing."""
    for node in _walk(root):
        if isinstance(node, yaml.MappingNode):
            keys = Counter(str(key.value) for key, _ in node.value if key.value != "<<")
            if twice := [key for key, count in keys.items() if count > 1]:
                return twice[0]
    return None
