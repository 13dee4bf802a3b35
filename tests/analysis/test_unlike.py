import json
import re

import pytest

from tests.support.listings import (
    ATTEMPTED,
    CLEARS,
    GDS,
    GUESTS,
    HOSTS,
    IBRS,
    ITS,
    RETPOLINES,
    SRSO,
    USUAL,
    amd_v2,
    intel_v2,
)
from tests.support.observations import guest
from tests.support.runs import make_boot, make_host
from twinbench.analysis.cautions import find_labels
from twinbench.analysis.redaction import redact
from twinbench.analysis.unlike import find_unlike, forecast_unlike
from twinbench.model.host import HostFacts
from twinbench.plan.model import Cpu
from twinbench.report.formats import FORMATS, render

OLD_QEMU = {"versions": {"qemu": "7.2.18"}}
SAFE_RET = {SRSO: "Mitigation: Safe RET"}
WITH_SIBLINGS = amd_v2(RETPOLINES, "always-on")


def compare(host, lines, qemu="7.2.18", cmdline="", kernel="6.12.48", chose=False, **asked):
    state = {"base": USUAL, "sysfs": lines, "flags": ["stibp"], "kernel": kernel}
    arm, seen = guest(cmdline, asked={"virt": "kvm"} | asked, **state)
    facts = HOSTS[host] if isinstance(host, str) else host
    return [" ".join(each) for each in find_unlike(arm, seen, facts, qemu, chose_threads=chose)]


def lacking(sentences):
    pattern = r"pass on ([\w-]+)|sibling threads.*?(STIBP|Safe RET)"
    return [re.search(pattern, each).expand(r"\1\2") for each in sentences]


def with_lines(host, lines, **facts):
    return HOSTS[host].changed(vulnerabilities=HOSTS[host].vulnerabilities | lines, **facts)


@pytest.mark.parametrize(
    ("cpu", "expected"),
    [
        ("rome", ["STIBP", "Safe RET"]),
        ("milan", ["ibpb-brtype", "verw-clear", "STIBP"]),
        ("turin", ["STIBP"]),
        ("sapphire rapids", ["bhi-ctrl", "its-no"]),
        ("ice lake", []),
        ("cascade lake", []),
    ],
)
def test_a_guest_is_unlike_its_host_only_in_what_it_lacks(cpu, expected):
    assert lacking(compare(cpu, GUESTS[cpu])) == expected


@pytest.mark.parametrize(
    ("cpu", "lines", "feature"),
    [
        ("genoa", WITH_SIBLINGS | SAFE_RET, "auto-ibrs"),
        ("turin", amd_v2(IBRS, "always-on") | SAFE_RET, "srso-user-kernel-no"),
        ("rome", WITH_SIBLINGS | SAFE_RET | {"tsa": ATTEMPTED}, "tsa-sq-no"),
        ("milan", amd_v2(RETPOLINES, "conditional"), "stibp-always-on"),
        ("ice lake", {"mmio_stale_data": f"{ATTEMPTED}; SMT Host state unknown"}, "fb-clear"),
        ("ice lake", {GDS: "Unknown: Dependent on hypervisor status"}, "gds-no"),
        ("raptor lake", {"reg_file_data_sampling": "Vulnerable: No microcode"}, "rfds-clear"),
    ],
)
def test_each_hidden_feature_is_named_unless_the_arm_hid_it(cpu, lines, feature):
    assert lacking(compare(cpu, lines, threads=2)) == [feature]
    assert lacking(compare(cpu, lines, threads=2, cpu=Cpu(mask=("pcid",)))) == [feature]
    assert not compare(cpu, lines, threads=2, cpu=Cpu(mask=(feature,)))
    assert not compare(cpu, lines, threads=2, cpu=Cpu(model="EPYC"))


def test_a_cpu_with_mds_shows_its_microcode_by_another_feature():
    skylake = with_lines("ice lake", {"mds": f"{CLEARS}; SMT vulnerable"})
    assert lacking(compare(skylake, {"mmio_stale_data": ATTEMPTED})) == ["flush-l1d"]


@pytest.mark.parametrize(
    ("qemu", "cause", "fix"),
    [
        ("7.2.18", "QEMU 7.2 cannot", "Use QEMU 8.1 or later."),
        ("8.2.2", "KVM or QEMU does not", "failing that, QEMU 9.2 or later."),
        ("", "KVM or QEMU does not", "failing that, QEMU 9.2 or later."),
        ("10.0.3", "The host's KVM does not", "Use a newer kernel on the host."),
    ],
)
def test_qemu_is_blamed_only_where_it_is_too_old(qemu, cause, fix):
    [sentence] = compare("sapphire rapids", intel_v2(), qemu)
    assert sentence.startswith(f"{cause} pass on bhi-ctrl, so the guest clears the branch history")
    assert sentence.endswith(fix)


@pytest.mark.parametrize(
    ("cpu", "lines", "asked"),
    [
        ("rome", GUESTS["rome"], {"threads": 1, "chose": True}),
        ("rome", GUESTS["rome"], {"threads": 2, "cmdline": "nosmt=force"}),
        ("rome", amd_v2(RETPOLINES, "conditional"), {"threads": 2, "cmdline": "retbleed=off"}),
        ("turin", amd_v2(IBRS, "disabled", "disabled"), {"cmdline": "spectre_v2_user=off"}),
        ("genoa", WITH_SIBLINGS, {"cmdline": "spectre_v2=retpoline"}),
        ("genoa", WITH_SIBLINGS, {"kernel": "5.15.0"}),
        ("sapphire rapids", {ITS: "Mitigation: Aligned thunks"}, {"cmdline": f"{ITS}=force"}),
        ("sapphire rapids", intel_v2("Vulnerable") | {ITS: "Vulnerable"}, {}),
        ("milan", GUESTS["milan"], {"virt": "qemu"}),
        ("milan", GUESTS["milan"], {"virt": "xen-hvm"}),
    ],
)
def test_what_an_arm_asked_for_is_no_unlikeness(cpu, lines, asked):
    assert not compare(cpu, lines, **asked)


def test_an_arm_that_asks_for_a_needless_mitigation_without_forcing_it_is_labelled():
    lines = {ITS: GUESTS["sapphire rapids"][ITS]}
    assert lacking(compare("sapphire rapids", lines, cmdline=f"{ITS}=on")) == ["its-no"]


def test_what_comes_from_the_host_is_no_unlikeness():
    older = {k: v for k, v in HOSTS["ice lake"].vulnerabilities.items() if k != ITS}
    assert not compare(HOSTS["ice lake"].changed(vulnerabilities=older), GUESTS["ice lake"])
    assert not compare(HOSTS["rome"].changed(smt=False), GUESTS["rome"])
    assert not compare(HostFacts(), GUESTS["milan"])
    unpatched = {SRSO: "Mitigation: safe RET, no microcode", "tsa": ATTEMPTED}
    assert not compare(with_lines("milan", unpatched), GUESTS["milan"], threads=2)


@pytest.mark.parametrize(
    ("cpu", "qemu", "expected"),
    [
        ("sapphire rapids", "7.2.18", ["bhi-ctrl"]),
        ("sapphire rapids", "8.2.2", []),
        ("sapphire rapids", "", []),
        ("cascade lake", "7.2.18", []),
        ("genoa", "7.2.18", ["auto-ibrs", "ibpb-brtype", "verw-clear"]),
        ("genoa", "10.0.3", []),
        ("turin", "7.2.18", ["auto-ibrs", "srso-user-kernel-no", "ibpb-brtype", "tsa-sq-no"]),
        ("rome", "10.0.3", ["tsa-sq-no"]),
        ("rome", "10.2.0", []),
    ],
)
def test_a_forecast_names_what_this_qemu_cannot_pass_on(cpu, qemu, expected):
    assert lacking(forecast_unlike(HOSTS[cpu], qemu)) == expected
    assert not forecast_unlike(HOSTS[cpu].changed(vulnerabilities=None), qemu)


def boot(run, facts, **lines):
    seen = {arm: {"vulnerabilities": x, "cpu_flags": ("stibp",)} for arm, x in lines.items()}
    run.begin_round(seen, facts)
    run.measure(0)
    run.complete_round()


def two_arms(a="", b='memory = "1G"'):
    return f'arms.a = {{{a}}}\narms.b = {{{b}}}\nworkloads = [{{name = "syscall"}}]'


def test_every_format_has_the_label_with_its_arms_redacted_or_not(start):
    run = start(two_arms(), bench=make_host(**OLD_QEMU))
    boot(run, HOSTS["sapphire rapids"], a=intel_v2(), b=intel_v2())
    [label] = run.result().labels
    assert label.name == "unlike"
    assert "In arms a and b: QEMU 7.2 cannot pass on bhi-ctrl" in label.text
    for results in ([run.result()], redact([run.result()])):
        assert json.loads(render("json", results))["labels"] == [label._asdict()]
        for kind in FORMATS:
            assert "Use QEMU 8.1 or later." in " ".join(render(kind, results).split()), kind


def test_a_redacted_report_goes_by_the_hosts_command_line_and_does_not_show_it(start):
    lines = {SRSO: "Mitigation: IBPB on VMEXIT only"}
    run = start(two_arms(), bench=make_host(**OLD_QEMU))
    boot(run, with_lines("milan", lines, cmdline=f"{SRSO}=ibpb-vmexit"), a=SAFE_RET, b=SAFE_RET)
    [redacted] = redact([run.result()])
    assert run.result().labels == redacted.labels == ()
    assert "ibpb-vmexit" not in render("json", [redacted])


def test_one_thread_is_labelled_where_it_was_given_and_not_where_it_was_asked_for(start):
    run = start(two_arms("threads = 1", "vcpus = 3"))
    boot(run, HOSTS["rome"], a=GUESTS["rome"], b=GUESTS["rome"])
    result, plan = run.result(), run.spec.plan
    fitted = run.spec.changed(plan=plan.changed(arms=[x.changed(threads=1) for x in plan.arms]))
    [label] = find_labels(fitted, result.records.boots, result.host, fitted)
    assert "In arm b: Without sibling threads" in label.text
    assert label.text.count("`threads = 2`") == 1


def test_an_arm_that_reboots_the_host_is_compared_with_that_boot(start):
    run = start(two_arms(), bench=make_host(by_boot=True, **OLD_QEMU))
    attempt = run.writer.begin_attempt(1, [], HOSTS["milan"])
    hosts = with_lines("milan", {"tsa": ATTEMPTED}), HOSTS["milan"]
    for arm, facts in zip(run.spec.plan.arms, hosts, strict=True):
        made = make_boot(arm, vulnerabilities={"tsa": ATTEMPTED})
        run.writer.add_boot(attempt, made.changed(host_facts=facts))
    [label] = run.result().labels
    assert "In arm b: QEMU 7.2 cannot pass on verw-clear" in label.text
