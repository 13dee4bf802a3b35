"""The words with which Linux and Xen take sibling threads offline."""

from itertools import takewhile

from twinbench.text import split_cmdline

_XEN_BOOLEANS = dict.fromkeys(("", "1", "on", "yes", "true", "enable"), True) | dict.fromkeys(
    ("0", "off", "no", "false", "disable"), False
)
_CLEARS_BUFFERS = ("mds", "tsx_async_abort", "mmio_stale_data")


def may_stop_smt(name: str, value: str) -> bool:
    """Of one word of Linux. All but `nosmt` do so only on a CPU with a flaw that calls for it."""
    options = value.split(",")
    if name == "mitigations":
        return options[:2] == ["auto", "nosmt"] and "no_cross_thread" not in options
    if name == "l1tf":
        return value in ("full", "full,force", "flush,nosmt")
    if name == "retbleed":
        return "nosmt" in options
    return name == "nosmt" or (name in _CLEARS_BUFFERS and value == "full,nosmt")


def find_smt_switches(cmdline: str) -> set[str]:
    """The names of the switches that may stop SMT, once Linux has read the whole line."""
    found = set()
    words = (word.replace('"', "") for word in split_cmdline(cmdline))
    for word in takewhile(lambda word: word != "--", words):
        name, _, value = word.partition("=")
        name = name.replace("-", "_")
        if may_stop_smt(name, value):
            found.add(name)
        elif _takes_back(name, value):
            found.discard(name)
    return found


def read_xen_smt(cmdline: str) -> bool | None:
    """What the last valid smt= asks of Xen, which knows neither quotes nor a lone --."""
    asked = None
    for word in cmdline.split():
        name, _, value = word.partition("=")
        if name in ("smt", "no-smt") and value in _XEN_BOOLEANS:
            asked = _XEN_BOOLEANS[value] == (name == "smt")
    return asked


def _takes_back(name: str, value: str) -> bool:
    """The other switches remember their nosmt, as mitigations=auto does from Linux 6.17."""
    if name == "l1tf":
        return value in ("off", "flush", "flush,nowarn")
    return name == "mitigations" and not {"off", "no_cross_thread"}.isdisjoint(value.split(","))
