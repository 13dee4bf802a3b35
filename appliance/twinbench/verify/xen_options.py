"""Xen's xpti=, pcid=, smt= and spec-ctrl=, read as Xen reads them."""

from dataclasses import dataclass, field

from twinbench.mitigations.switches import NAMES
from twinbench.mitigations.words import Word, split_words
from twinbench.plan.smt import read_xen_smt
from twinbench.text import nearest
from twinbench.verify.outcomes import Problem

OPTIONS = ("xpti", "pcid", "smt", "spec_ctrl")
_BOOLEANS = dict.fromkeys(("true", "yes", "on", "enable", "1"), "true") | dict.fromkeys(
    ("false", "no", "off", "disable", "0"), "false"
)
_CHOICES = {
    "xpti": ("true", "false", "default", "dom0=true", "dom0=false", "domu=true", "domu=false"),
    "pcid": ("true", "false", "xpti=true", "xpti=false"),
    "smt": ("true", "false"),
}


@dataclass
class XenOptions:
    """What a command line asks of Xen. Anything left to Xen's default is absent."""

    xpti: dict[str, bool] = field(default_factory=dict)  # dom0, domu
    pcid: str = "xpti=true"  # Xen's default: only for domains that run with XPTI
    smt: bool = True
    spec_ctrl: dict[str, str] = field(default_factory=dict)  # a lone boolean has the key ""

    @property
    def pcid_with_xpti(self) -> bool:
        return self.pcid in ("true", "xpti=true")

    def uses_pcid(self, xpti: bool) -> bool:
        return self.pcid in ("true", "xpti=true" if xpti else "xpti=false")


def option_name(word: Word) -> str:
    return word.name.removeprefix("no_")


def read_options(cmdline: str) -> XenOptions:
    options = XenOptions(smt=read_xen_smt(cmdline) is not False)
    for word in split_words(cmdline):
        for item in _items(word):
            key, _, value = item.partition("=") if "=" in item else ("", "", item)
            if option_name(word) == "pcid":
                options.pcid = item
            elif option_name(word) == "spec_ctrl":
                earlier = options.spec_ctrl if key else {}  # a lone `no` undoes what came before
                options.spec_ctrl = earlier | {key: value}
            elif option_name(word) == "xpti" and item == "default":
                options.xpti = {}
            elif option_name(word) == "xpti":
                options.xpti |= dict.fromkeys([key] if key else ["dom0", "domu"], value == "true")
    return options


def written(cmdline: str, name: str) -> str:
    """The words that set one option, for messages."""
    return " ".join(word.text for word in split_words(cmdline) if option_name(word) == name)


def find_xen_misspelling(word: Word) -> Problem | None:
    """spec-ctrl= gains items with each advisory, so those are left for Xen to judge."""
    name = option_name(word)
    if word.name in NAMES:
        return Problem(
            setting=word.text,
            reason="That is a switch of Linux, not of Xen.",
            fix="Move it to cmdline. Xen's own are xpti=, pcid=, smt= and spec-ctrl=.",
        )
    if name == "spec_ctrl" and "true" in _items(word):
        return Problem(
            setting=word.text,
            reason="Xen rejects it: spec-ctrl can be switched off as a whole, but not on.",
            fix="Remove it: Xen's mitigations are on by default.",
        )
    if name not in _CHOICES:
        return None
    items = _items(word)
    if set(items) <= set(_CHOICES[name]) and (name == "xpti" or len(items) == 1):
        return None
    closest = nearest(word.value or "", (*_CHOICES[name], "on", "off"))
    return Problem(
        setting=word.text,
        reason=f"'{word.value}' is not a value of {name}, so Xen would ignore it.",
        fix=(f"The nearest valid choice is '{name}={closest}'. " if closest else "")
        + f"Choose from: {' | '.join(_CHOICES[name])}.",
    )


def _items(word: Word) -> list[str]:
    """The comma-separated parts of a value, with Xen's many spellings of a boolean made one."""
    if not word.value:
        return ["false" if word.name.startswith("no_") else "true"]
    return [_plain(item) for item in word.value.split(",")]


def _plain(item: str) -> str:
    key, equals, value = item.partition("=")
    if equals:
        return f"{key}={_BOOLEANS.get(value, value)}"
    if item in _BOOLEANS or item == "default":
        return _BOOLEANS.get(item, item)
    return f"{item[3:]}=false" if item.startswith("no-") else f"{item}=true"
