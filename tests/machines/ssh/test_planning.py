"""Plans fitted to machines that are reached by SSH, and those that are refused."""

import pytest

from tests.support.hosts import kvm_host
from twinbench.errors import ConsentError, InputError
from twinbench.host.facts import read_facts
from twinbench.machines.libvirt.links import uplink_cards
from twinbench.machines.ssh.cmdline import join_cmdlines
from twinbench.model.platform import NetworkCard
from twinbench.model.requests import Order, PlanFile, RunOptions
from twinbench.planning.proposal import propose
from twinbench.service import starting
from twinbench.service.addresses import read_address
from twinbench.service.doctor.machine import examine_machine
from twinbench.service.preview import format_offers
from twinbench.service.proposing import propose_run
from twinbench.service.steering import steer
from twinbench.store.catalog import run_files

PTI = {"cmdline": "pti=off"}, {"cmdline": "pti=on"}
ENV = {}, {"env": {"A": "1"}}
TWO = {"machine": "rack1"}, {"machine": "ssh://rack2"}
RACK1, RACK3 = "ssh://rack1", "ssh://rack3"
OWN = {"name": "own", "run": "true", "image": "machine"}


def plan_of(arms, *workloads):
    document = {"arms": dict(zip("ab", arms, strict=True)), "workloads": workloads or ["syscall"]}
    return PlanFile.made("plan", document)


def fit(arms, *workloads, host=RACK1, **options):
    return propose(plan_of(arms, *workloads), RunOptions(**options), host)


def test_arms_have_the_whole_machine_and_reboot_only_for_what_needs_it(racks):
    rebooting, calm = fit(PTI), fit(ENV)
    assert {(x.virt, x.vcpus, x.memory) for x in rebooting.plan.arms} == {("machine", 8, None)}
    assert (rebooting.host.rebooted, calm.host.rebooted) == ([RACK1], [])
    for lasting in ({"setup": "true"}, {"sysctl": {"vm.swappiness": 1}}):
        assert fit(({}, lasting)).host.by_boot


def test_the_machines_own_software_is_sized_by_its_kernel_or_started_in_the_arm(racks):
    assert fit(({}, {"cmdline": "nr_cpus=2 mem=4G"}), OWN).host.by_boot
    assert fit(ENV, OWN | {"server": {"start": "sleep 9", "ready": "true"}}).host.by_boot


def test_a_word_that_no_guest_heeds_can_be_measured(racks):
    assert fit(({}, {"cmdline": "intel_pstate=disable"})).host.by_boot


def test_a_driver_on_the_same_machine_has_cores_of_its_own_and_servers_go_by_cpu_time(racks):
    proposal = fit(PTI, "bind")
    placement = proposal.host.placement
    assert placement.driver and {x % 4 for x in placement.driver}.isdisjoint(
        x % 4 for x in placement.arms
    )
    assert proposal.points[0].definition.primary.name == "server_cpu_per_op"


def test_a_driver_elsewhere_takes_the_fastest_shared_network(racks):
    for number, rack in enumerate(racks.values()):
        rack.cards += [
            {"name": "docker0", "address": "172.17.0.1/16", "speed": 100_000},
            {"name": "fast", "address": f"10.1.0.{number + 1}/24", "speed": 10_000 * (number + 1)},
        ]
    proposal = fit(ENV, "bind", driver=RACK3)
    host = proposal.host
    assert (host.machines[0].card.name, host.link_speed(proposal.plan.arms[0])) == ("fast", 10_000)
    assert host.by_boot  # both arms' servers want the same port
    assert proposal.points[0].definition.primary.name != "server_cpu_per_op"
    assert fit(ENV, "bind", driver=f"{RACK3}?card=eth0").host.machines[0].card.name == "eth0"


def test_arms_on_two_machines_need_no_connect_and_no_reboot(racks):
    for proposal in (fit(TWO, host=None), fit(({}, TWO[1]), "bind", driver=RACK3)):
        assert [arm.machine for arm in proposal.plan.arms] == [RACK1, "ssh://rack2"]
        assert not proposal.host.by_boot


def test_guests_get_a_link_off_their_host_only_if_it_is_named(racks):
    with pytest.raises(InputError, match="only by a link that you name"):
        fit(PTI, "bind", host=kvm_host(), driver=RACK3)
    host = fit(PTI, "bind", host=kvm_host(), driver=RACK3, link="card:eno2").host
    assert (host.uplink.name, host.driver.uri, host.placement.driver) == ("eno2", RACK3, ())
    assert fit(PTI, host=kvm_host(), driver=RACK3, link="card:eno2").host.uplink is None


def test_two_runs_on_one_ethernet_have_different_addresses():
    uplink = NetworkCard(name="br0", bridge=True)
    (ours, driver), (theirs, _) = (uplink_cards(uplink, seed, 2) for seed in (0x1234, 0xFFFFFFFF))
    assert (driver, ours[1].address, theirs[0].address) == (
        "198.18.52.1",
        "198.18.52.3",
        "198.19.255.2",
    )
    assert len({card.mac for card in (*ours, *theirs)}) == 4


@pytest.mark.parametrize(
    ("arms", "workloads", "options", "said"),
    [
        (({}, {"virt": "kvm"}), [], {}, "not in guests"),
        (({}, {"hugepages": True}), [], {}, "hardware stays as it is"),
        (({}, {"host_cmdline": "pti=off"}), [], {}, "the arm is rack1 itself"),
        (({}, {"vcpus": 9}), [], {}, "only 8 CPUs"),
        (({}, {"vcpus": 8}), ["bind"], {}, "no core left for the load generator"),
        (({}, {"cmdline": "nosmt"}), ["bind"], {}, "has the whole machine"),
        (({}, {"cmdline": "quiet"}), [], {}, "always boots with that"),
        (({}, {"hash_key": "ab" * 40}), ["bind"], {}, "comes from another machine"),
        (({}, {"microcode": "debian"}), [], {}, "only the appliance"),
        (({}, {"machine": "rack1:22"}), [], {}, "one machine by different addresses"),
        (TWO, ["bind"], {}, "the same load generator"),
        (({}, TWO[1]), [], {"host": None}, "cannot compare that with a guest"),
        (TWO, [], {"uris": (RACK1, RACK3)}, "several runs cannot share"),
        (PTI, ["bind"], {"driver": RACK1}, "a machine that arms run on"),
        (PTI, ["bind"], {"driver": f"{RACK3}?card=eth9"}, "has no card eth9"),
        (PTI, ["bind"], {"link": "card:eth0"}, "leads to a driver"),
        (PTI, [{"name": "tcp-throughput", "bridge": "ovs"}], {"driver": RACK3}, "take its address"),
        (({}, {"setup": "true"}), [OWN], {}, "stays for the next"),
        (({}, {"cmdline": "selinux=0"}), [], {}, "label all its files anew"),
        (PTI, [OWN | {"disk": "1T"}], {}, "storage trials need"),
        (ENV, [OWN | {"on": "driver"}], {}, "starts no server"),
        (ENV, [OWN], {}, "starts no server"),
        (({}, {"vcpus": 2}), [OWN], {}, "starts no server"),
        (({}, {"memory": "1G"}), [OWN], {}, "starts no server"),
        (PTI, ["syscall", OWN], {}, "others the image's"),
        (PTI, [OWN], {"host": kvm_host()}, "guests have only the image's"),
    ],
)
def test_what_a_machine_cannot_do_is_refused_with_a_next_step(
    racks, arms, workloads, options, said
):
    racks["rack1"].write({"sys/fs/selinux/enforce": "1"})
    with pytest.raises(InputError, match=said) as refusal:
        fit(arms, *workloads, **options)
    assert refusal.value.hint


def test_secure_boot_allows_another_command_line_and_no_other_kernel(racks, machine):
    variable = "sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
    machine.write({variable: bytes([6, 0, 0, 0, 1])})
    assert fit(PTI).host.by_boot
    with pytest.raises(InputError, match="has Secure Boot on"):
        fit(({}, {"kernel": "6.1"}))


def test_the_machine_that_twinbench_runs_on_is_never_rebooted(racks, machine):
    machine.write({"proc/sys/kernel/random/boot_id": read_facts().boot_id})
    with pytest.raises(InputError, match="is the machine that twinbench runs on"):
        fit(PTI)


def test_no_runner_that_reboots_starts_without_leave_and_leave_is_not_kept(racks, monkeypatch):
    monkeypatch.setattr(starting, "spawn_runner", lambda *_: None)
    options = RunOptions(uris=(RACK1, RACK3))
    offers = propose_run(plan_of(PTI), options)
    assert "REBOOTS: rack1, for each arm" in format_offers(offers)
    with pytest.raises(ConsentError, match="reboots rack1, rack3 "):
        starting.start_run(offers, options, [], None)
    assert not list(run_files())

    files = starting.start_run(offers, options._replace(allow_reboot=True), [], None)
    for order in (Order("resume"), Order("extend", 2), Order("focus", 1, "syscall")):
        with pytest.raises(ConsentError):
            steer(files, order)


@pytest.mark.parametrize(
    ("flags", "changes", "hypervisor", "instance"),
    [
        ("", {"dmi": ["Amazon EC2", "c7i.metal-24xl"]}, None, "c7i.metal-24xl"),
        ("hypervisor", {"hypervisors": ["", "VMwareVMware"]}, "VMware", None),
        (
            "hypervisor",
            {"hypervisors": ["KVMKVMKVM", "Microsoft Hv"], "dmi": ["QEMU", ""]},
            "KVM",
            None,
        ),
        ("hypervisor", {"xen_type": "PV", "hypervisors": []}, "Xen PV", None),
    ],
)
def test_what_a_machine_runs_on_is_recorded(machine, flags, changes, hypervisor, instance):
    machine.write({"proc/cpuinfo": f"flags : {flags}"})
    survey = machine.survey(RACK1, **changes)
    assert (survey.platform.hypervisor, survey.platform.instance_type) == (hypervisor, instance)
    assert not survey.why_no_kvm
    assert any((hypervisor or "bare metal") in check.state for check in examine_machine(survey))


@pytest.mark.parametrize("name", ["../x", "/etc/passwd", "proc/../../x", "proc/a\n"])
def test_a_machine_cannot_name_a_file_outside_its_description(machine, name):
    with pytest.raises(ValueError, match="pattern"):
        machine.survey(RACK1, files={name: ""})


def test_an_arms_word_replaces_the_machines_and_a_panic_reboots():
    usual = "BOOT_IMAGE=(hd0,gpt2)/vmlinuz root=/dev/sda pti=on panic=0 initrd=\\i -- single"
    assert " ".join(join_cmdlines(usual, "pti=off")) == (
        "root=/dev/sda panic=0 panic=10 rd.shell=0 rd.emergency=reboot pti=off -- single"
    )


@pytest.mark.parametrize(
    "address",
    [
        *("ssh://", "ssh://-oProxyCommand=x", "ssh://-l@host", "ssh://a b", "ssh://host:0"),
        *("ssh://host/system", "ssh://me:secret@host", "ssh://host?command=x", "ssh://h?folder=x"),
    ],
)
def test_a_malformed_address_is_refused_and_no_password_is_repeated(address):
    with pytest.raises(InputError) as refusal:
        read_address(address)
    assert "secret" not in refusal.value.message


@pytest.mark.parametrize("address", ["ssh://me@Rack-1.example:2222", "ssh://[fe80::1%eth0]:22"])
def test_an_address_is_kept_as_typed(address):
    assert read_address(f" SSH{address[3:]}/ ") == address
