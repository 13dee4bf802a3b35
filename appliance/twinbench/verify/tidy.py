"""An observation made fit to store and show: a guest may say anything, at any length."""

from collections.abc import Collection

from twinbench.mitigations.observation import Observation, XenHost
from twinbench.text import printable

_LINE = 4096  # twice the longest command line
_SHORT_LINE = 500
_WORD = 64
_LOG = 128 << 10
_MOST_FLAGS = 1024
_MOST_VULNERABILITIES = 128


def tidied(seen: Observation, variables: Collection[str]) -> Observation:
    """`variables` are those that the guest was asked about. An honest guest's words survive."""
    vulnerabilities = list(seen.vulnerabilities.items())[:_MOST_VULNERABILITIES]
    short = ("kernel", "kernel_build", "virt", "cpu_model", "disk_driver", "card_driver")
    return seen.changed(
        **{name: _line(getattr(seen, name), _SHORT_LINE) for name in short},
        cmdline=_line(seen.cmdline, _LINE),
        cpu_flags=_words(seen.cpu_flags),
        cpu_bugs=_words(seen.cpu_bugs),
        vulnerabilities={
            _line(name, _WORD): _line(text, _SHORT_LINE) for name, text in vulnerabilities
        },
        kernel_log=_log(seen.kernel_log),
        # These are compared and never shown, and a plan's own may hold any character.
        env={name: seen.env[name][: _LINE + 1] for name in variables if name in seen.env},
        hash_key=seen.hash_key and _line(seen.hash_key, _SHORT_LINE),
        parameters={},  # asked for apart, once the arm's setup has loaded its modules
        unknown_parameters=(),
        runtime="",
        sysctl={},
        sysctl_errors={},
        xen=seen.xen and _xen(seen.xen),
    )


def _xen(xen: XenHost) -> XenHost:
    return XenHost(
        version=_line(xen.version, _WORD), cmdline=_line(xen.cmdline, _LINE), log=_log(xen.log)
    )


def _line(text: str, length: int) -> str:
    return " ".join(printable(text[:length]).splitlines())


def _words(words: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(_line(word, _WORD) for word in words[:_MOST_FLAGS])


def _log(text: str) -> str:
    """Patterns are searched in it at every look at the run, and long lines make that slow."""
    return "\n".join(line[:_SHORT_LINE] for line in printable(text[:_LOG]).split("\n"))
