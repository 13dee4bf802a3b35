import tomllib

import pytest

from twinbench.agent.frames import Decoder, encode
from twinbench.errors import MachineError
from twinbench.plan.model import Arm

NESTED = {"nested": True}
ANSWERS = {
    "observe_xen": {"result": {"version": "4.20.2", "cmdline": "xpti=true"}},
    "observe": {"result": {"kernel": "6.12", "cmdline": "", "virt": "xen-pv"}},
}


def boot(guest, **answers):
    """Plays dom0's agent and then the domain's. Returns the observation, and what was asked."""
    asked = {}

    def answer(data):
        [request] = Decoder().feed(data).messages
        asked[request["op"]] = request.get("args")
        reply = (ANSWERS | answers).get(request["op"], {"result": {}})
        guest.agent.on_data(encode({"id": request.get("id", 0)} | reply))

    guest.agent.attach(answer)
    guest.agent.on_data(encode({"id": 0, "result": {}}))
    return guest.finish_boot(), asked


def config(guest):
    return tomllib.loads(boot(guest)[1]["start_domain"]["config"])  # xl's syntax is that simple


def test_dom0_is_asked_about_xen_and_the_domain_about_itself(started):
    seen, asked = boot(started(NESTED, virt="xen-pv")[0])
    assert list(asked) == ["observe_xen", "start_domain", "relay", "set_addresses", "observe"]
    assert (seen.virt, seen.xen.cmdline) == ("xen-pv", "xpti=true")
    assert asked["start_domain"]["uplink"] not in asked["set_addresses"]["addresses"]


def test_types_differ_in_neither_size_nor_disks_nor_card(started):
    pv, pvh, hvm = (config(started(NESTED, virt=f"xen-{t}")[0]) for t in ("pv", "pvh", "hvm"))
    assert [each["type"] for each in (pv, pvh, hvm)] == ["pv", "pvh", "hvm"]
    for key in ("memory", "vcpus", "cpus", "disk", "vif", "cmdline"):
        assert pv[key] == pvh[key] == hvm[key]
    assert (pv["memory"], pv["cpus"]) == (1024, ["1", "2"])


def test_the_storage_disk_is_passed_on_writable(started):
    guest, machine = started(NESTED, virt="xen-pv", disk=1 << 20)
    last = config(guest)["disk"][-1]
    assert "access=rw" in last and last.endswith("/dev/vdg")
    assert machine.disks["abcdefg".index("g")].kind == "direct"


def test_each_command_line_reaches_only_its_own_kernel_and_stays_one_value(started):
    words = 'a="1" builder="x\\" b'
    guest, machine = started(NESTED, virt="xen-pv", cmdline=words, xen_cmdline="xpti=false")
    settings = config(guest)
    assert settings["cmdline"].endswith(words) and "xpti" not in settings["cmdline"]
    assert machine.boot.cmdline.endswith(" xpti=false") and "builder" not in str(machine.boot)


def test_every_xen_arm_gets_the_outer_machine_of_the_largest(started):
    large = {"virt": "xen-hvm", "vcpus": 4, "memory": 4 << 30}
    small = started(NESTED, [Arm(name="b", **large)], virt="xen-pv")[1]
    other = started(NESTED, **large)[1]
    assert (small.virt, small.vcpus, small.memory) == ("kvm", 5, other.memory)


def test_a_domain_that_xen_refuses_fails_with_xens_words(started):
    with pytest.raises(MachineError, match="Arm a could not start its Xen domain: no HAP"):
        boot(started(NESTED, virt="xen-pvh")[0], start_domain={"error": "no HAP"})
