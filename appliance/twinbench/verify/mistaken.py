"""Words that are no kernel parameter at all: something else was typed or pasted in their place."""

import re
from typing import get_args

from twinbench.mitigations.switches import NAMES, read_request
from twinbench.mitigations.words import Word
from twinbench.plan.model import AskedVirt
from twinbench.verify.outcomes import Problem

_VERSION = re.compile(r"(?:(?:vmlinuz|linux(?:-image)?|kernel)[-=]?|v)?(\d+\.\d+[\w.+~-]*)", re.I)
_BOOT_LOADERS = re.compile(r"GRUB_\w+|(?:KERNEL_)?CMDLINE\w*|kernelopts|args|__args|append", re.I)
_ARM_KEYS = ("kernel", "virt", "cpu", "vcpus", "memory", "image", "setup", "env")
_TYPES = {*get_args(AskedVirt), "pv", "pvh", "hvm"} - {"auto"}
_SYSCTL = re.compile(r"(vm|kernel|fs|net\.(core|ipv4|ipv6|unix|netfilter))\.\w[\w.]*")


def find_mistaken(word: Word) -> Problem | None:
    if not (found := _explain(word)):
        return None
    return Problem(setting=word.text, reason=found[0], fix=found[1])


def _explain(word: Word) -> tuple[str, str] | None:
    name, value = word.name, word.value
    if version := _VERSION.fullmatch(word.bare):
        return (
            "That is a kernel's version, and a word on the command line chooses no kernel.",
            _use_key("kernel", version[1]),
        )
    if _BOOT_LOADERS.fullmatch(name) and value is not None:
        return (
            "That is a boot loader's setting, which the kernel would take for one unknown word.",
            f"Give only what it holds: '{value.strip(chr(39))}'.",
        )
    if " " in name or word.text.startswith("'") or (" " in word.bare and read_request(word)):
        return "Its quotes keep the kernel from reading it.", "Remove the quotes."
    if parts := _split_at_commas(word):
        return (
            "The kernel takes words joined by commas for one word, and ignores it.",
            f"Put spaces between them: '{' '.join(parts)}'.",
        )
    if word.bare.lower() in _TYPES:
        return (
            "That is a type of virtualization, and no kernel parameter.",
            _use_key("virt", word.bare.lower()),
        )
    if name in _ARM_KEYS and value:
        return (
            "That is a key of an arm, and no kernel parameter.",
            _use_key(name, value),
        )
    if _SYSCTL.fullmatch(name) and value:
        return (
            "That is a sysctl, which the kernel does not take in this form.",
            f"Write 'sysctl.{word.text}'.",
        )
    return None


def _use_key(key: str, value: str) -> str:
    return f'Use `compare --vary {key}`, or give an arm of a plan the key {key} = "{value}".'


def _split_at_commas(word: Word) -> list[str]:
    """Commas within a value stay, as in mitigations=auto,nosmt and isolcpus=2,3."""
    parts: list[str] = []
    for piece in word.bare.split(","):
        is_switch = Word(piece).name in NAMES and piece != "nosmt" and "cpuid" not in word.name
        follows_a_flag = parts and "=" in piece and re.fullmatch(r"[\w.-]+=[01]", parts[-1])
        if parts and "=" in parts[-1] and not (is_switch or follows_a_flag):
            parts[-1] += f",{piece}"
        else:
            parts.append(piece)
    if len(parts) > 1 or (read_request(word) and word.bare.endswith(",")):
        return [part.rstrip(",") for part in parts if part]
    return []
