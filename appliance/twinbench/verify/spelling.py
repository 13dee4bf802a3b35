"""Words of a Linux command line that cannot mean what their author meant."""

import re

from twinbench.mitigations.switches import (
    ATTACK_VECTORS,
    NAMES,
    SWITCHES,
    read_request,
    read_requests,
)
from twinbench.mitigations.words import Word, split_words
from twinbench.text import nearest
from twinbench.verify.outcomes import Problem

_VECTOR_OPTIONS = tuple(f"no_{vector}" for vector in ATTACK_VECTORS)

_MEANS_OFF = ("off", "of", "offf", "0", "n", "no", "none", "never", "false", "disable", "disabled")
_MEANS_ON = ("on", "1", "y", "yes", "all", "always", "true", "enable", "enabled", "default")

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

    Being listed as unknown is not enough: beside words that act, it only earns a warning.
    """
    malformed = re.findall(r"Malformed early option '([^']*)'", kernel_log)
    if word.name in (Word(text).name for text in malformed):
        return Problem(
            setting=word.text,
            reason="The kernel rejected it as malformed.",
            fix="Look its values up in that kernel's kernel-parameters.txt.",
        )
    if word.name in listed_as_unknown(kernel_log) and (meant := _likely_meant(word.name)):
        return Problem(
            setting=word.text,
            reason="The kernel does not know it, and ignored it.",
            fix=_respell(word, meant),
        )
    return None


def listed_as_unknown(kernel_log: str) -> set[str]:
    """The names of those words. From Linux 5.14, and never one with a dot."""
    listed = re.findall(
        r'Unknown kernel command line parameters:? "?(.*?)(?:", will|$)', kernel_log, re.M
    )
    return {word.name for line in listed for word in split_words(line)}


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
    written = word.value or ""
    if word.name.startswith("no"):
        reason = f"{word.name} does not take that value."
        fix = f"Write '{word.name}' alone to switch that off, or leave it out to keep it on."
        return Problem(setting=word.text, reason=reason, fix=fix)
    values = SWITCHES[word.name].values
    if word.name == "mitigations":
        values += tuple(f"auto,{option}" for option in _VECTOR_OPTIONS)
    if closest := _nearest_value(written, values):
        advice = f"The nearest valid choice is '{word.name}={closest}'."
    else:
        advice = "Leave it out for the kernel's default."
    return Problem(
        setting=word.text,
        reason=f"'{written}' is not a value of {word.name}, so the kernel would ignore it.",
        fix=f"{advice} Choose from: {' | '.join(values)}.",
    )


def _nearest_value(written: str, values: tuple[str, ...]) -> str | None:
    """By meaning first: `on` looks most like `off`."""
    if written.lower() in _MEANS_OFF:
        return "off" if "off" in values else None
    if written.lower() in _MEANS_ON:
        return next((value for value in ("on", "auto", "full") if value in values), None)
    return nearest(written, [value for value in values if value != "off"], cutoff=0.7)


def _respell(word: Word, meant: str) -> str:
    """A switch's name says nothing of its direction, which must stay as it was typed."""
    off = word.name.lower().startswith("no") != ((word.value or "").lower() in _MEANS_OFF)
    if not meant.startswith("no"):
        value = "off" if off else _nearest_value(word.value or "on", SWITCHES[meant].values)
        return f"The nearest known switch is '{meant}{f'={value}' * bool(value)}'."
    return (
        f"The nearest known switch is '{meant}'." if off else "Leave it out: that is the default."
    )


def _likely_meant(name: str) -> str | None:
    name = name.lower()
    # Swapped letters make short names such as pti look too unlike for `nearest`.
    swapped = next((known for known in NAMES if sorted(known) == sorted(name)), None)
    return _NICKNAMES.get(name) or swapped or nearest(name, NAMES, cutoff=0.8)
