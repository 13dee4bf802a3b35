import random

import pytest

from tests.support.profiles import CALL, READ, USUAL, add_profile, make_profile
from twinbench.analysis.hiding import Hider
from twinbench.analysis.subsystems import charge
from twinbench.analysis.why import find_why
from twinbench.model.attachments import Subject
from twinbench.model.records import RunRecords
from twinbench.report.formats import FORMATS, render
from twinbench.report.why import fold_stacks
from twinbench.service.reports import ReportOptions, read_results

PLANTED = USUAL | {f"{READ};rw_verify_area;security_file_permission;apparmor_file_permission": 5}
NEWER = {"on": {"kernel": "6.18.1"}}


@pytest.fixture
def explained(start, own_folders):
    def explained(changed, observed=None, plan=(), **options):
        run = start(*plan, effects={"syscall": 0.5})
        run.add_observed_rounds(4, observed)
        run.end()
        add_profile(run.path, changed, **options)
        return run

    return explained


def names(lines):
    return [line["name"] for line in lines]


def test_planted_work_heads_each_list_with_its_true_size(explained):
    run = explained(PLANTED)
    [why] = run.json()["why"]
    assert (why["workload"], why["control"], why["arm"]) == ("syscall", "off", "on")
    assert names(why["functions"]) == ["apparmor_file_permission"]
    assert names(why["subsystems"]) == ["security checks"]
    assert names(why["programs"]) == ["app"]
    assert why["functions"][0]["low"] < 5 < why["functions"][0]["high"]
    assert why["explained_pct"]["functions"] == pytest.approx(100, abs=5)
    assert "extra CPU time is in apparmor_file_permission (security checks)" in run.prose()


def test_a_profile_changes_no_verdict(start, own_folders):
    run = start(rounds=4, effects={"syscall": 0.5})
    run.end()
    before = run.json()
    add_profile(run.path, PLANTED)
    assert {key for key, value in run.json().items() if value != before[key]} == {"why", "finding"}


def test_time_on_the_way_in_and_out_is_one_line(explained):
    isolated = USUAL | {CALL: 6, "app;[return from system call]": 7}
    [why] = explained(isolated).json()["why"]
    assert names(why["functions"]) == names(why["subsystems"]) == ["kernel entry and exit"]
    assert why["functions"][0]["change"] == pytest.approx(12, rel=0.05)


def test_identical_arms_list_nothing_however_often_one_looks(start):
    chance, hider, alarms = random.Random(1), Hider(start().spec), 0
    times = USUAL | {f"{READ};helper_{n}": 1 / n for n in range(1, 40)}
    for _ in range(40):
        rounds = [(make_profile(times, chance), make_profile(times, chance)) for _ in range(10)]
        looks = [RunRecords(profiles={Subject(0, "off", "on"): rounds[:n]}) for n in range(2, 11)]
        found = [why for look in looks for why in find_why(hider, look)]
        alarms += any(x.functions or x.subsystems or x.programs or x.total.is_sure for x in found)
    assert alarms <= 1


def test_no_change_is_worded_as_that(explained):
    run = explained(USUAL)
    assert run.json()["why"][0]["functions"] == []
    assert "8 boots under the profiler show no sure change in CPU time" in run.prose()


@pytest.mark.parametrize(("time", "subsystems"), [(2, []), (4, ["file systems"])])
def test_a_renamed_function_is_no_cause(explained, time, subsystems):
    renamed = {x.replace("ext4_file_read_iter", "ext4_read"): t for x, t in USUAL.items()}
    slower = {f"{READ};ext4_read": time}
    [why] = explained(renamed | slower, NEWER).json()["why"]
    assert (names(why["functions"]), names(why["subsystems"])) == ([], subsystems)


def test_nor_is_it_one_where_its_neighbour_got_slower(explained):
    before = USUAL | {f"{CALL};pipe_write": 2, f"{CALL};pipe_read": 1}
    after = USUAL | {f"{CALL};anon_pipe_write": 2, f"{CALL};pipe_read": 2.5}
    [why] = explained(after, NEWER, control=before).json()["why"]
    assert (names(why["functions"]), names(why["subsystems"])) == ([], ["pipes"])


def test_a_small_cause_is_named_although_boots_differ_by_more(explained):
    prose = explained(USUAL | {f"{READ};audit_filter": 0.3}).prose()
    assert "audit_filter (security checks) surely changed" in prose


def test_a_new_function_that_adds_time_is_one_also_between_kernels(explained):
    assert names(explained(PLANTED, NEWER).json()["why"][0]["functions"]) == [
        "apparmor_file_permission"
    ]


def test_counters_get_intervals(explained):
    run = explained(PLANTED, counters=({"vm_exits": 2.0}, {"vm_exits": 5.0}))
    [exits] = run.json()["why"][0]["counters"]
    assert 2.9 < exits["low"] < 3 < exits["high"] < 3.1
    assert "VM exits 2.00 5.00" in run.prose()


def test_folded_stacks_add_up_to_each_arms_time(explained):
    files = fold_stacks(explained(PLANTED).result())
    totals = [sum(int(x.split()[-1]) for x in text.splitlines()) / 1e6 for text in files.values()]
    assert list(files) == ["run0-1-syscall-1-off.folded", "run0-1-syscall-2-on.folded"]
    assert totals == pytest.approx([10, 15], rel=0.03)


def test_the_flame_graph_has_what_vanished_and_escapes_names(explained):
    page = explained({"<b>x;[user code]": 9}).report("html")
    flames = page.partition('class="flames"')[2]
    assert 'title="ext4_file_read_iter: ' in flames
    assert "&lt;b&gt;x" in flames
    assert "<b>x" not in page


@pytest.mark.parametrize("kind", FORMATS)
def test_a_program_named_by_a_private_value_is_hidden(explained, kind):
    plan = 'arms = {off.env.DB = "acme-prod-7", on.env.DB = "acme-prod-7"}\nworkloads = ["syscall"]'
    run = explained(USUAL | {"acme-prod-7;[user code]": 9}, plan=[plan])
    for redact in (False, True):
        assert "acme" not in render(kind, read_results([run.path], ReportOptions(redact=redact)))


def test_a_damaged_profile_leaves_its_run_readable(explained):
    run = explained(PLANTED)
    next(x for x in run.path.parent.glob("*.db") if x != run.path).write_bytes(b"gone")
    assert (run.json()["why"], run.json()["rounds"]) == ([], 4)


@pytest.mark.parametrize(
    ("frames", "subsystem", "function"),
    [
        ("asm_exc_page_fault;exc_page_fault;do_user_addr_fault", "kernel entry and exit", None),
        (
            "do_user_addr_fault;handle_mm_fault;clear_page_erms",
            "memory management",
            "clear_page_erms",
        ),
        (
            "vfs_write;pipe_write;try_to_wake_up",
            "scheduler",
            "try_to_wake_up",
        ),
        (
            "do_idle;handle_softirqs;net_rx_action;tcp_v4_rcv;kmem_cache_free",
            "network",
            "kmem_cache_free",
        ),
        ("kthread;some_driver", "the rest of the kernel", "some_driver"),
    ],
)
def test_what_a_stack_is_charged_to(frames, subsystem, function):
    assert charge(f"app;{frames}")[1:3] == (subsystem, function or subsystem)
