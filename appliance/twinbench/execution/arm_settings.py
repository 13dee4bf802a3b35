"""What an arm's kernel is set to, and which software it brings, asked once in a run."""

import re
from itertools import islice

from twinbench.build.boot_files import kernel_folders, name_kernel
from twinbench.machines.protocols import Machine
from twinbench.machines.replies import REPLY_SECONDS, KernelDescription, run_command
from twinbench.model.attachments import ArmSettings
from twinbench.model.spec import Spec
from twinbench.plan.model import Arm
from twinbench.text import one_line
from twinbench.workloads.definition import OWN_SOFTWARE

_OPTION = re.compile(r"^(?:# )?(CONFIG_\w+)(?:=(.*)| is not set)", re.MULTILINE)
_LIST_PACKAGES = """
for program in $PROGRAMS; do
    file=$(readlink -f "$(command -v "$program")")
    if owner=$(dpkg-query -S "$file"); then
        dpkg-query -W -f '${Package} ${Version}\\n' "${owner%%:*}"
    elif rpm -qf "$file" > /dev/null; then
        rpm -qf --qf '%{NAME} %{VERSION}-%{RELEASE}\\n' "$file"
    fi
done"""
_MOST = 30_000
_LONGEST = 200


def read_arm_settings(spec: Spec, arm: Arm, machine: Machine) -> ArmSettings:
    """A configuration has 10,000 lines, so it is kept only where the arms' kernels may differ."""
    assert spec.built
    kernels = {(name_kernel(x), x.image, x.machine, x.host_kernel) for x in spec.plan.arms}
    folder = kernel_folders(spec.built).get(name_kernel(arm) or "")
    stored = folder / "config" if folder and (folder / "config").exists() else None
    wanted = len(kernels) > 1
    said = machine.agent.call(
        "describe_kernel", KernelDescription, REPLY_SECONDS, with_config=wanted and not stored
    )
    config = stored.read_text(errors="replace") if stored and wanted else said.config
    return ArmSettings(
        sysctls=_tidy(said.sysctls),
        tunables=_tidy(said.tunables),
        config=_tidy({name: value or "n" for name, value in _OPTION.findall(config)}),
        software=_tidy(_list_software(spec, arm, machine)),
    )


def _list_software(spec: Spec, arm: Arm, machine: Machine) -> dict[str, str]:
    """The guest image's own packages are known from its build."""
    own = [x.definition for x in spec.points if arm.image or x.definition.image == OWN_SOFTWARE]
    if not own:
        return {}
    programs = dict.fromkeys(("ldd", *(name for each in own for name in each.requires)))
    env = {"PROGRAMS": " ".join(programs)}
    said = run_command(machine.agent, _LIST_PACKAGES, env=env, timeout=REPLY_SECONDS).stdout
    return dict(re.findall(r"^(\S+) (\S+)$", said, re.MULTILINE))


def _tidy(said: dict[str, str]) -> dict[str, str]:
    pairs = islice(said.items(), _MOST)
    return {one_line(name[:_LONGEST]): one_line(value[:_LONGEST]) for name, value in pairs}
