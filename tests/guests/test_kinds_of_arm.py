import shutil
import subprocess

import pytest

from tests.guests.results import assert_all_measured, by_arm
from twinbench.build.cache import digest_file
from twinbench.build.definition import find_definition
from twinbench.build.image import build_image

pytestmark = [pytest.mark.guests, pytest.mark.slow, pytest.mark.timeout(1800)]

BRIEF = 'workloads = [{name = "syscall", trials = 2, warmup = 0}]\n'


@pytest.fixture(scope="module")
def image():
    return build_image(find_definition("base"), lambda *_: None)


def test_each_series_of_the_image_boots(twinbench):
    listed = {each["series"]: each["release"] for each in twinbench.json("kernels")["kernels"]}
    arms = "".join(f'arms."{series}".kernel = "{series}"\n' for series in listed)

    result = twinbench.run(BRIEF + arms)

    assert_all_measured(result)
    assert {"6.1", "6.12"} < set(listed)
    assert by_arm(result, "kernel") == listed


def test_the_operators_package_and_build_tree_boot(twinbench, image):
    [package] = (image.folder / "kernels" / "bookworm").glob("*.deb")
    shutil.copy(package, twinbench.folder / "vendor fix.deb")
    # What a build leaves, laid out from the same package: a real one would take an hour.
    unpacked, tree = twinbench.folder / "unpacked", twinbench.folder / "tree"
    subprocess.run(["dpkg-deb", "--extract", package, unpacked], check=True)
    [modules] = unpacked.glob("lib/modules/*")
    (modules / "kernel").rename(tree)
    (tree / "arch/x86/boot").mkdir(parents=True)
    next(unpacked.glob("boot/vmlinuz-*")).rename(tree / "arch/x86/boot/bzImage")
    order = "".join(f"{path.relative_to(tree)}\n" for path in tree.rglob("*.ko"))
    (tree / "modules.order").write_text(order)
    arms = 'arms = {stock = {}, deb.kernel = "vendor fix.deb", tree.kernel = "tree"}'

    result = twinbench.run(BRIEF + arms)

    assert_all_measured(result)
    kernels = by_arm(result, "kernel")
    assert kernels["deb"] == kernels["tree"] == modules.name != kernels["stock"]


def test_a_cpu_feature_is_crossed_with_the_patch(twinbench):
    factors = """
    factors.pti = {off.cmdline = "pti=off", on.cmdline = "pti=on"}
    factors.cpu = {all = {}, masked.cpu = "-smep"}
    """
    result = twinbench.run(BRIEF + factors)

    assert_all_measured(result)
    assert any("smep" in each for each in by_arm(result, "checked")["on/masked"])
    [interaction] = result["interactions"]
    assert (interaction["factor"], interaction["across"]) == ("pti", "cpu")
    assert interaction["change_pct"] is not None


def test_the_operators_own_image_is_adopted_and_never_written(twinbench, image):
    own = shutil.copy(image.disk, twinbench.folder / "own.qcow2")  # no image holds the agent
    arms = """
    arms.off = {image = "own.qcow2", cmdline = "pti=off"}
    arms.on = {image = "own.qcow2", cmdline = "pti=on"}
    """
    in_a_group = '{name = "group", run = "grep /command- /proc/self/cgroup", trials = 2}'
    result = twinbench.run(BRIEF.replace("}]", f"}}, {in_a_group}]") + arms)

    assert_all_measured(result)
    assert "BOOT_IMAGE" in by_arm(result, "cmdline")["on"]
    assert digest_file(own) == image.digest


def test_sibling_threads_change_what_the_kernel_of_a_zen_2_guest_mitigates(twinbench):
    arms = (f'arms.t{n} = {{cpu = "EPYC-Rome", vcpus = 2, threads = {n}}}\n' for n in (1, 2))
    result = twinbench.run("".join(arms) + BRIEF)
    one, two = (each["retbleed"] for each in by_arm(result, "mitigations").values())
    assert "SMT disabled" in str(one) and "SMT vulnerable" in str(two)


def test_an_arm_uses_emulated_devices_and_has_its_sysctl(twinbench):
    result = twinbench.run(
        """
        arms.usual = {}
        arms.other = {devices = "emulated", sysctl = {"vm.swappiness" = 7}}
        [[workloads]]
        name = "ping"
        run = 'busybox ping -c 1 -w 30 "$TB_ARM_ADDRESS"'
        on = "driver"
        disk = "16M"
        trials = 2
        """
    )
    assert_all_measured(result)
    checked = by_arm(result, "checked")["other"]
    assert {"devices=emulated", "sysctl vm.swappiness=7"} <= set(checked)
