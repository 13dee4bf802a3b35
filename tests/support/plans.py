"""Plans for made-up runs."""

BIND = """
arms.off.cmdline = "pti=off"
arms.on.cmdline = "pti=on"
workloads = [{name = "bind"}]
"""

CROSSED = """
factors.pti = {off.cmdline = "pti=off", on.cmdline = "pti=on"}
factors.cpus = {one.vcpus = 1, two.vcpus = 2}
workloads = [{name = "syscall"}]
"""


def costs_only_on_two_cpus(_point, arm):
    return 0.5 if (arm.cmdline, arm.vcpus) == ("pti=on", 2) else 0


def pair_with(*workloads):
    """Isolation off against on. Each workload is the inside of a TOML table."""
    listed = ", ".join(f"{{{each}}}" for each in workloads)
    return f'arms.off.cmdline = "pti=off"\narms.on.cmdline = "pti=on"\nworkloads = [{listed}]\n'


RAMP = pair_with('name = "bind-ramp", rate = ["50%", "25%", "110%"]')
