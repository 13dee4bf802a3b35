import pytest

from twinbench.model.attachments import ArmSettings
from twinbench.report.formats import render
from twinbench.service.reports import ReportOptions, read_results

HUGE = "kernel/mm/transparent_hugepage/enabled"
DRIVERS = {f"CONFIG_DRIVER_{n}": "m" for n in range(300)}


@pytest.fixture
def differing(start):
    def differing(control, arm, *plan, **options):
        run = start(*plan, rounds=1, **options)
        for name, settings in (("off", control), ("on", arm)):
            run.writer.add_settings(1, name, ArmSettings(**settings))
        return run

    return differing


def test_the_likely_causes_come_first_and_the_rest_folds_away(differing):
    run = differing(
        {
            "config": {"CONFIG_HZ": "250", "CONFIG_A": "y"},
            "tunables": {HUGE: "always"},
            "sysctls": {"fs.x": "1"},
        },
        {
            "config": DRIVERS | {"CONFIG_HZ": "1000", "CONFIG_A": "y"},
            "tunables": {HUGE: "never"},
            "sysctls": {"fs.x": "2"},
        },
    )
    found = run.json()["settings"]
    assert [(x["name"], x["likely"]) for x in found[:3]] == [
        ("CONFIG_HZ", True),
        (HUGE, True),
        ("fs.x", False),
    ]
    assert len(found) == 303
    assert f"CONFIG_HZ: 250 -> 1000 {HUGE}: always -> never" in run.prose()
    assert "301 more settings differ" in run.prose()
    assert "CONFIG_DRIVER_1" not in run.text()
    assert "CONFIG_DRIVER_1" in run.report("html").partition("<summary>The next 200")[2]


def test_a_tunable_that_one_kind_of_guest_lacks_is_likely_if_the_release_is_the_same(differing):
    run = differing({"tunables": {"a": "1"}}, {"tunables": {"a": "1", HUGE: "always"}})
    assert [x["likely"] for x in run.json()["settings"]] == [True]
    run.add_observed_rounds(1, {"on": {"kernel": "6.18.1"}})
    assert [x["likely"] for x in run.json()["settings"]] == [False]


def test_an_option_that_was_renamed_or_is_off_in_both_is_no_difference(differing):
    old = {"CONFIG_RETPOLINE": "y", "CONFIG_CPU_SRSO": "y", "CONFIG_SLS": "n"}
    new = {f"CONFIG_MITIGATION_{x}": "y" for x in ("RETPOLINE", "SRSO", "SLS")} | {
        "CONFIG_NEW": "n"
    }
    found = differing({"config": old}, {"config": new}).json()["settings"]
    assert [(x["name"], x["control_state"], x["arm_state"]) for x in found] == [
        ("CONFIG_MITIGATION_SLS", "n", "y")
    ]


def test_a_configuration_that_is_unknown_differs_from_none(differing):
    assert differing({}, {"config": DRIVERS}).json()["settings"] == []


def test_a_redacted_report_keeps_numbers_and_hides_texts(differing):
    run = differing(
        {"config": {"CONFIG_HZ": "250", "CONFIG_LOCALVERSION": '"-acme"'}},
        {"config": {"CONFIG_HZ": "100", "CONFIG_LOCALVERSION": '""'}},
    )
    report = render("json", read_results([run.path], ReportOptions(redact=True)))
    assert "acme" not in report
    assert '"control_state": "250"' in report


def test_versions_are_given_once_where_all_arms_share_them(start):
    plan = 'arms = {off = {}, on = {}}\nworkloads = ["bind"]'
    built = start(plan).spec.built
    packages = {"bind9": "1:9.20.4-4", "libc6:amd64": "2.41-12", "vim": "9"}
    run = start(plan, 1, build=built.changed(image=built.image.changed(packages=packages)))
    assert "All arms ran bind9 1:9.20.4-4, libc6 2.41-12." in run.prose()


def test_own_images_show_the_versions_that_differ(differing):
    plan = 'arms = {off.image = "a.qcow2", on.image = "b.qcow2"}\nworkloads = ["syscall"]'
    run = differing(
        {"software": {"libc6": "2.36", "zlib": "1"}},
        {"software": {"libc6": "2.41", "zlib": "1"}},
        plan,
    )
    assert "libc6: 2.36 -> 2.41" in run.prose()
    assert "All arms ran zlib 1." in run.prose()


def test_flaws_that_all_arms_have_are_named_once(start):
    run, both = start(), {"mds": "Vulnerable", "spec_store_bypass": "Vulnerable"}
    run.add_observed_rounds(
        1,
        {
            "off": {"vulnerabilities": both | {"meltdown": "Vulnerable"}},
            "on": {"vulnerabilities": both | {"meltdown": "Mitigation: PTI"}},
        },
    )
    assert "exposed to: Meltdown (CVE-2017-5754) Arm on" in run.prose()
    assert "All arms exposed to: MDS; Speculative Store Bypass" in run.prose()
    assert "CVE-2018-12126" not in run.text()
    assert "CVE-2018-12126" in run.report("html")


def test_a_setting_that_is_empty_in_one_arm_says_so(differing):
    run = differing({"tunables": {HUGE: "always"}}, {"tunables": {HUGE: ""}})
    assert f"{HUGE}: always -> (empty)" in run.prose()
