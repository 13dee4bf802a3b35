"""Someone's machine is rebooted only with leave. It is not stored: each runner needs it anew."""

from collections.abc import Sequence

from twinbench.errors import ConsentError
from twinbench.plan.ssh_address import name_machine


def require_consent(uris: Sequence[str], given: bool) -> None:
    if uris and not given:
        raise ConsentError(list(dict.fromkeys(map(name_machine, uris))))
