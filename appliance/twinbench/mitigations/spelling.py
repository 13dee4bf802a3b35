"""Words of a Linux command line that cannot mean what their author meant."""

import re

from twinbench.mitigations.findings import Problem
from twinbench.mitigations.switches import (
    ATTACK_VECTORS,
    NAMES,
    SWITCHES,
    read_request,
    read_requests,
)
from twinbench.mitigations.words import Word, split_words
from twinbench.text import nearest

_VECTOR_OPTIONS = tuple(f"no_{vector}" for vector in ATTACK_VECTORS)

# What the kernel's own messages and sysfs call things, where the switch has another name.
_NICKNAMES = {
    "bhi": "spectre_bhi",
    "gds": "gather_data_sampling",
    "its": "indirect_target_selection",
    "meltdown": "pti",
    "mmio": "mmio_stale_data",
    "rfds": "reg_file_data_sampling",
    "spectre_v1": "nospectre_v1",
    "srso": "spec_rstack_overflow",
    "ssbd": "spec_store_bypass_disable",
    "taa": "tsx_async_abort",
}


def find_misspelling(word: Word, cmdline: str) -> Problem | None:
    """A known switch with a value it does not have, or that a later word contradicts."""
    request = read_request(word)
    if request is None:
        return None
    if not _has_valid_value(word):
        return _bad_value(word)
    last = read_requests(cmdline)[request.switch.name]
    if last.value != request.value and _has_valid_value(Word(last.text)):
        return Problem(
            setting=word.text,
            reason=f"{last.text}, on the same command line, contradicts it.",
            fix="Keep one of the two.",
        )
    return None


def find_rejection(word: Word, kernel_log: str) -> Problem | None:
    """A word that is not a known switch, and that the kernel's log gives away as a mistake.

    Being listed as unknown is not enough: the word may be meant for user space, and older
    kernels list some that they did act on.
    """
    malformed = re.findall(r"Malformed early option '([^']*)'", kernel_log)
    if word.name in (Word(text).name for text in malformed):
        return Problem(
            setting=word.text,
            reason="The kernel rejected it as malformed.",
            fix="Look its values up in that kernel's kernel-parameters.txt.",
        )
    listed = re.findall(
        r'Unknown kernel command line parameters:? "?(.*?)(?:", will|$)', kernel_log, re.M
    )
    unknown = {other.name for line in listed for other in split_words(line)}
    if word.name in unknown and (meant := _likely_meant(word.name)):
        return Problem(
            setting=word.text,
            reason="The kernel does not know it, and ignored it.",
            fix=f"The nearest known switch is '{meant}'.",
        )
    return None


def _has_valid_value(word: Word) -> bool:
    switch = SWITCHES.get(word.name)
    values = switch.values if switch else ()
    if word.value is None:
        return word.name.startswith("no")
    if word.name == "retbleed":
        return set(word.value.split(",")) <= set(values)
    if word.name == "mitigations":
        overall = re.sub(f"(,({'|'.join(_VECTOR_OPTIONS)}))+$", "", word.value)
        return overall in values or (not overall and bool(word.value))
    return word.value in values


def _bad_value(word: Word) -> Problem:
    if word.name.startswith("no"):
        reason = f"{word.name} does not take that value."
        return Problem(setting=word.text, reason=reason, fix=f"Write '{word.name}' alone.")
    values = SWITCHES[word.name].values
    if word.name == "mitigations":
        values += tuple(f"auto,{option}" for option in _VECTOR_OPTIONS)
    written = word.value or ""
    means_off = written.lower() in ("0", "no", "none", "false", "disable", "disabled")
    closest = "off" if means_off else nearest(written, values)
    return Problem(
        setting=word.text,
        reason=f"'{written}' is not a value of {word.name}, so the kernel would ignore it.",
        fix=f"The nearest valid choice is '{word.name}={closest}'. "
        f"Choose from: {' | '.join(values)}.",
    )


def _likely_meant(name: str) -> str | None:
    name = name.lower()
    # Swapped letters make short names such as pti look too unlike for `nearest`.
    swapped = next((known for known in NAMES if sorted(known) == sorted(name)), None)
    return _NICKNAMES.get(name) or swapped or nearest(name, NAMES, cutoff=0.8)
