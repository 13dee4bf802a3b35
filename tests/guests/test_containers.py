"""Containers in real guests, from images that these tests make."""

import pytest

from tests.support.containers import AS_ITS_USER, OciImage, busybox, registry, site_image, symlink

pytestmark = [pytest.mark.guests, pytest.mark.slow, pytest.mark.timeout(900)]

PLAN = """
[arms.none]
[arms.crun]
runtime = "crun"
[arms.gvisor]
runtime = "gvisor"

[[workloads]]
name = "site"
server.container = "{server}"
run = '''
page=$(busybox wget -qO- "http://127.0.0.1:8080/")
[ "$page" = "hello 1234 99 77 /srv /srv" ] || echo "problem=the page reads $page"
echo time=1
'''
metrics = [{{ name = "time", unit = "s" }}]
trials = 2
warmup = 0

[[workloads]]
name = "nap"
container = "{trial}"
run = '"$@" 0.5'
trials = 2
warmup = 0

[[workloads]]
name = "fresh"
container = "{server}"
run = 'busybox mkdir /srv/once "$TB_SCRATCH/seen" && echo fine > /dev/stderr'
after = 'rmdir "$TB_SCRATCH/seen"'
trials = 2
warmup = 0
"""


def test_each_runtime_honours_the_image_and_times_only_the_command(twinbench, tmp_path):
    no_shell = OciImage([busybox(), symlink("bin/sleep", "busybox")], Entrypoint=["sleep"])
    no_shell.save(tmp_path / "nap.tar")
    with registry({"1": (site := site_image())}) as address:
        plan = PLAN.format(server=f"{address}/shop/site:1", trial="oci-archive:nap.tar")
        (tmp_path / "plan.toml").write_text(plan)
        result = twinbench.json("run", tmp_path / "plan.toml", "--rounds", 1)
    for arm in result["arms"]:
        assert f"runtime={arm['name']}" in arm["checked"]
        assert result["software"][arm["name"]][f"{address}/shop/site:1"] == site.digest
    assert (result["dropped"], result["faults"]) == ([], [])
    rows = {(row["workload"], row["arm"]): row for row in result["results"] if row["primary"]}
    assert all(row["rounds"] == 1 for row in rows.values()) and len(rows) == 6
    assert 0.5 <= rows["nap", "crun"]["arm_value"] < 1.5 * rows["nap", "crun"]["control_value"]


def test_a_back_end_and_a_driver_s_trial_run_in_containers_too(twinbench, tmp_path):
    site_image().save(tmp_path / "site.tar")
    plan = """
        arms.a.cmdline = "pti=off"
        arms.b.cmdline = "pti=on"
        [[workloads]]
        name = "fetch"
        backend.container = "oci-archive:site.tar"
        container = "oci-archive:site.tar"
        on = "driver"
        run = 'echo "size=$(busybox wget -qO- http://localhost:8080/ | busybox wc -c)"'
        metrics = [{ name = "size", better = "lower" }]
        trials = 2
    """
    assert twinbench.run(plan)["results"][0]["arm_value"] == len("hello 1234 99 77 /srv /srv\n")


def test_a_xen_guest_gets_the_image_s_disk(twinbench, tmp_path):
    site_image().save(tmp_path / "site.tar")
    result = twinbench.run(f'arms = {{a = {{}}, b.virt = "xen-pv"}}\n{AS_ITS_USER}')
    assert result["results"][0]["arm_value"] == 1234


@pytest.mark.parametrize("container", [(), ("--container", "oci-archive:site.tar")])
def test_a_command_is_timed_with_the_guest_s_counters(twinbench, tmp_path, container):
    site_image().save(tmp_path / "site.tar")
    command = "busybox dd if=/dev/zero of=/dev/null bs=1 count=5000"
    words = "compare", "--vary", "cmdline", "pti=off", "pti=on", "-c", command, *container
    rows = {row["metric"]: row for row in twinbench.json(*words, "--rounds", 1)["results"]}
    assert rows["time"]["arm_value"] > 1.5 * rows["time"]["control_value"]
    assert rows["system_calls"]["control_value"] > 1000
    assert rows["system_cpu_per_op"]["arm_value"] > rows["system_cpu_per_op"]["control_value"]
