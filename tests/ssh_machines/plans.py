"""Plans that are brief, so that a test spends its time on reboots."""

BRIEF = 'workloads = [{name = "syscall", trials = 4, warmup = 1}]\n'
PTI = 'arms = {off.cmdline = "pti=off", on.cmdline = "pti=on"}\n'
CALM = 'arms = {a = {}, b.env.UNUSED = "1"}\n'  # needs no reboot
BIND = 'workloads = [{name = "bind", trials = 2}]\n'


def run_on(twinbench, uri, plan, *more, rounds=1):
    options = "--connect", uri, "--allow-reboot", "--rounds", rounds
    return twinbench.json("run", twinbench.plan(plan), *options, *more)
