import shlex

import pytest

from tests.tui.viewer import MIDDLE, SMALL
from twinbench import paths
from twinbench.report.wording import format_command
from twinbench.service.plans import name_plan, open_plan
from twinbench.store.catalog import list_runs
from twinbench.store.reader import Run


async def fill(viewer, **fields):
    for label, text in fields.items():
        await viewer.go_to(label.replace("_", " "))
        await viewer.write(text)


def only_spec():
    [run] = list_runs()
    with Run(run.file) as stored:
        return stored.spec


@pytest.mark.parametrize("size", [SMALL, MIDDLE])
async def test_a_key_its_values_and_a_workload_lead_to_a_run(home, size):
    async with home(size) as viewer:
        await viewer.press("v")
        await viewer.sees("Quick comparison", "container", "mitigations=off")
        while "< env >" not in viewer.text:
            await viewer.press("right")
        await fill(viewer, control="COST=100", arm="COST=120", more_arms="'COST=150'")
        await viewer.press("f4")
        await viewer.sees("Add which workload?")
        await viewer.press(*"syscall", "enter")
        await viewer.sees("> workloads")
        await viewer.press("enter")
        await viewer.sees("3 arms: COST=100, COST=120, COST=150")
        await viewer.press("1", "enter")
        await viewer.sees("FINISHED", "+20.0%", "+50.0%")
    typed = "compare --vary env COST=100 COST=120 COST=150 -w syscall --rounds 1 --scale standard"
    assert format_command(only_spec()) == f"twinbench {typed}"


async def test_a_mistake_shows_at_its_field_and_what_was_typed_stays(home):
    async with home() as viewer:
        await viewer.press("v", "right", "right", "enter")
        await viewer.sees("< virt >", "xen-pv", "Name a workload")
        await viewer.write("frok")
        await viewer.press("up", "up")
        await viewer.write("vmware")
        await viewer.press("enter")
        await viewer.sees("> arm", "nknown virtualization type")
        await viewer.write("qemu")
        await viewer.press("enter")
        await viewer.sees("> workloads", "'fork'")
        await viewer.write("syscall")
        await viewer.press("enter")
        await viewer.sees("2 arms: default, qemu")
        await viewer.press("escape")
        await viewer.sees("Quick comparison", "qemu", "syscall")
    assert list_runs() == []


@pytest.mark.parametrize("command", ["sleep 1", "sh job.sh"])
async def test_it_is_saved_where_it_can_run(home, tmp_path, command):
    (tmp_path / "job.sh").touch()
    async with home() as viewer:
        await viewer.press("v")
        await fill(viewer, arm="pti=on", command=command)
        await viewer.press("f2")
        await viewer.sees(f"compare --vary cmdline '' pti=on -c {shlex.quote(command)}", "[arms.b]")
        await viewer.press("escape", "ctrl+s")
        await viewer.sees("Save as a plan")
        await viewer.press("enter")
        await viewer.sees("Saved")
    saved = open_plan("my-cmdline.toml" if "job" in command else "my-cmdline")
    assert saved.plan.workloads[0].settings["run"] == command


async def test_a_plan_starts_with_other_workloads_and_is_reproduced_by_its_name(home):
    async with home() as viewer:
        await viewer.press("enter")
        await viewer.sees("3 points")
        await fill(viewer, rounds="1", tags="x y", workloads="frok")
        await viewer.sees("no workload 'frok'")
        await viewer.write("syscall")
        await viewer.sees("syscall in the arms of demo", "1 point")
        await viewer.press("enter")
        await viewer.sees("FINISHED")
    assert shlex.join(only_spec().command) == (
        "twinbench run demo -w syscall --rounds 1 --tag x --tag y"
    )


def test_a_name_that_opens_another_plan_is_not_used(save_plan, tmp_path):
    pti, pcid = (paths.SHIPPED_PLANS / f"{name}.toml" for name in ("pti", "pcid"))
    assert name_plan(pti) == "pti"
    save_plan("pti")
    (tmp_path / "pcid").touch()
    assert (name_plan(pti), name_plan(pcid)) == (str(pti), str(pcid))
