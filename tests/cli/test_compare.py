"""Runs without a plan file: compare, and a plan's arms with other workloads."""

import re
import shlex
import tomllib

import pytest

from tests.support.footprints import write_footprint
from tests.support.runs import MadeUpRun
from twinbench import paths
from twinbench.plan.reader import read_plan
from twinbench.service.chosen import Chosen
from twinbench.service.comparing import plan_for_values

SHIPPED = sorted(file.stem for file in paths.SHIPPED_PLANS.glob("*.toml"))
ARMS = 'arms.off.cmdline = "pti=off"\narms.on.cmdline = "pti=on"\n'


@pytest.fixture
def printed(twinbench, connections):
    def printed(line):
        before, ended = len(connections), twinbench(*shlex.split(line), "--print-plan")
        assert (ended.status, len(connections)) == (0, before), ended.err
        return ended.out

    return printed


@pytest.fixture
def started(twinbench, monkeypatch):
    """The proposal that a command would run."""

    def start_run(offers, *_):
        raise SystemExit(offers[0].proposal)

    def started(line):
        ended = twinbench(*shlex.split(line))
        assert not isinstance(ended.status, int), ended.err
        return ended.status

    monkeypatch.setattr("twinbench.service.starting.start_run", start_run)
    return started


@pytest.fixture
def write(tmp_path):
    def write(name, text=""):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    return write


def labels(proposal):
    return [point.label for point in proposal.points]


@pytest.mark.parametrize(
    ("words", "names"),
    [
        ("pti=off pti=on", "a, b"),
        ("'' '-- mode=fast' pti=on", "a, b, c"),
        ("--vary kernel 6.1 6.10", "6.1, 6.10"),
        ("--vary=kernel 6.1 6.1", "a, b"),
        ("--vary kernel old/k.deb new/k.deb", "a, b"),
        ("--vary kernel '' ./old/k.deb", "default, k.deb"),
        ("--vary vcpus 1 2 4", "vcpus=1, vcpus=2, vcpus=4"),
        ("--vary memory 1G 2G", "1G, 2G"),
        ("--vary virt kvm qemu", "kvm, qemu"),
        ("--vary cpu '' -pcid,-invpcid -cx16", "default, cpu=-pcid -invpcid, cpu=-cx16"),
        ("--vary sysctl vm.swappiness=1 vm.swappiness=60", "vm.swappiness=1, vm.swappiness=60"),
        ("--vary env N=1 N=2", "N=1, N=2"),
        ("--vary env P=/a P=/b", "a, b"),
        ("--vary setup sync 'echo \"x\" > /tmp/x'", "a, b"),
        ("--vary runtime none crun gvisor", "none, crun, gvisor"),
        ("--vary copies 1 2", "copies=1, copies=2"),
        ("--vary neighbours '' compute", "default, compute"),
    ],
)
def test_the_printed_plan_is_the_one_that_would_run(printed, started, write, words, names):
    write("old/k.deb", "old"), write("new/k.deb", "new")
    write("elsewhere/my.toml", printed(f"compare {words} -w syscall fork"))
    typed, saved = started(f"compare {words} -w syscall fork"), started("run elsewhere/my.toml")
    assert ", ".join(arm.name for arm in typed.plan.arms) == names
    assert (typed.points, typed.plan.comparisons) == (saved.points, saved.plan.comparisons)
    for ours, theirs in zip(typed.plan.arms, saved.plan.arms, strict=True):
        if "/" in (ours.kernel or ""):
            ours = ours.changed(kernel=str(typed.plan_file.folder / ours.kernel))
        assert ours == theirs


def test_the_most_arms_all_get_names(printed):
    assert len(read_plan(printed(f"compare {'pti=on ' * 64} -w fork"), "x").arms) == 64


@pytest.mark.parametrize(
    "line",
    [
        "pti=off pti=on -w syscall fork",
        "pti=off pti=on -wsyscall --rounds 3 fork",
        "pti=off --plain pti=on --workload=syscall,fork,fork",
        "-w syscall -w fork pti=off pti=on",
        "-w syscall fork --vary cmdline pti=off pti=on",
        "-w syscall fork -- pti=off pti=on",
    ],
)
def test_values_and_workloads_are_told_apart(started, line):
    proposal = started(f"compare {line}")
    assert [arm.cmdline for arm in proposal.plan.arms] == ["pti=off", "pti=on"]
    assert labels(proposal) == ["syscall", "fork"]


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ("compare --vary kernal 1 2 -w fork", "--vary: unknown key of an arm 'kernal'"),
        ("compare --vary vcpus 1 0 -w fork", "--vary vcpus '0': "),
        ("compare --vary vcpus 1 99 -w fork", "--vary vcpus '99': the host has only 8 CPUs"),
        ("compare --vary kernel 6.1 ./gone.deb -w fork", "--vary kernel './gone.deb': "),
        ("compare --vary image '' gone.qcow2 -w fork", "--vary image 'gone.qcow2': "),
        ("compare --vary neighbours '' frok -w fork", "--vary neighbours 'frok': "),
        ("compare --vary env A=1 TB_X=2 -w fork", "--vary env, value 2: TB_X: "),
        ("compare --vary kernel 6.1 -w fork bind exec", "Put -w last"),
        ("compare --vary kernel 6.1 -c true", "from 2 to 64 values"),
        ("compare --vary vcpus 1 2 --vary memory 1G 2G -w fork", "parts the words"),
        ("compare --vary vcpus --vary memory 1G 2G -w fork", "Give --vary once"),
        ("compare --vary vcpus 1 2 -c sleep 4", "Quote a command"),
        ("compare 6.1 6.12 -w fork", "compare --vary kernel"),
        ("compare pti=off pti=on", "nothing to measure"),
        ("compare pti=off pti=on -w", "requires an argument"),
        ("compare pti=off pti=on -w frok", "-w: There is no workload 'frok'"),
        ("compare pti=off pti=on -w replay", "-w replay: footprint: "),
        ("compare pti=off pti=on -c ' '", "-c: the command is empty"),
        ("compare pti=off pti=on -c 'echo \udcff'", "-c: "),
        ("compare pti=off pti=on -w fork --container redis", "--container: "),
        ("compare pti=off pti=on -c true --container Redis.tar", "--container: 'Redis.tar'"),
        ("compare pti=off pti=on -c true --container oci-archive:gone", "--container: there"),
        ("run pti fork", "put -w before it"),
        ("run pti -w ,", "-w names no workload"),
        ("run -w fork bind varnish", "Put -w last"),
        ("check pti -w frok", "-w: There is no workload 'frok'"),
    ],
)
def test_a_mistake_is_told_by_its_option(twinbench, line, told):
    ended = twinbench(*shlex.split(line))
    assert (ended.status, ended.out) == (2, "")
    assert told in ended.err
    assert not re.search(r"arms\.\w|workloads\[", ended.err)


def test_a_plan_that_would_be_refused_is_not_printed(twinbench):
    ended = twinbench("compare", "pti=on", "pti=of", "-w", "fork", "--print-plan")
    assert (ended.status, ended.out) == (2, "")


def test_printing_says_that_options_are_not_kept_and_can_be_json(twinbench):
    ended = twinbench("run", "pti", "--print-plan", "--json", "--rounds", 2)
    assert ended.json["plan"] == (paths.SHIPPED_PLANS / "pti.toml").read_text()
    assert "--rounds" in ended.err


def test_a_command_has_counters_and_the_files_that_it_names(started, write):
    for name in ("job.sh", "data/in put", "other"):
        write(name, name)
    command = "sh ./job.sh <'data/in put' | cat /etc/passwd - data \x1b"
    proposal = started(f"compare pti=off pti=on -c {shlex.quote(command)}")
    [point] = proposal.points
    assert point.definition.trial.run == command
    assert {"time", "user_cpu_per_op", "system_calls"} < {x.name for x in point.definition.metrics}
    assert set(proposal.files) == {f"{point.folder}/job.sh", f"{point.folder}/data/in put"}


def test_each_command_has_a_name_of_its_own_in_every_run(started):
    line = "compare pti=off pti=on -c '/bin/sleep 1' -w fork"
    fork, one, two = labels(started(f"{line} -c 'PW=x sleep 2'"))
    assert (one[:6], two[:6], one != two) == ("sleep-", "sleep-", True)
    assert labels(started(line)) == [fork, one]


@pytest.mark.parametrize(
    ("typed", "written"),
    [("redis:7", "redis:7"), ("oci-archive:my.tar", "oci-archive:{}/my.tar")],
)
def test_a_container_stands_beside_its_command(printed, write, tmp_path, typed, written):
    write("my.tar")
    text = printed(f"compare --vary runtime none gvisor -c true --container {typed}")
    [entry] = tomllib.loads(text)["workloads"]
    assert (entry["run"], entry["container"]) == ("true", written.format(tmp_path))


@pytest.mark.parametrize(
    ("words", "redact"),
    [
        (["env", "N=1 DB_PASS=hunter2", "N=2 DB_PASS=hunter2"], False),
        (["env", "MODE=hunter2", "MODE=other"], True),
        (["setup", "", "echo 'hunter2' > /etc/key"], True),
        (["kernel", "6.1", "/home/hunter2/k.deb"], True),
    ],
)
def test_a_report_hides_a_typed_value_as_it_does_a_plans(twinbench, tmp_path, words, redact):
    text = plan_for_values(words[0], words[1:], Chosen(("syscall",))).text
    command = ("twinbench", "compare", "--vary", *words, "-w", "syscall")
    with MadeUpRun(tmp_path / "a1b2c3d4.db", text, command=command) as run:
        run.add_rounds(1)
        run.end()
    for form in ("html", "json"):
        report = twinbench("report", run.path, "--format", form, *["--redact"] * redact).out
        assert f"--vary {words[0]}" in report and "hunter2" not in report


@pytest.mark.parametrize("plan", SHIPPED)
def test_every_shipped_plan_lends_its_arms_and_none_of_its_claims(printed, plan):
    before = read_plan((paths.SHIPPED_PLANS / f"{plan}.toml").read_text(), plan)
    after = read_plan(printed(f"run {plan} -w pipe"), plan)
    assert (after.title, after.description) == (f"pipe in the arms of {plan}", "")
    assert ([x.name for x in after.workloads], after.study) == (["pipe"], None)
    kept = [(x.arms, x.comparisons, x.interactions, x.stop) for x in (before, after)]
    assert (kept[0] == kept[1]) == (plan != "api-gateway")


def test_a_workload_of_the_plan_keeps_its_settings_and_runs_at_any_scale(twinbench):
    line = "check", "full-host", "-w", "varnish", "bind", "--scale", "smoke", "--json"
    points = {each["workload"]: each["params"] for each in twinbench(*line).json["points"]}
    assert points.keys() == {"bind", "varnish"}
    assert (points["varnish"]["object_size"], "slo" in points["varnish"]) == ("1k", True)


def test_a_mistake_in_a_kept_workload_is_told_by_its_place_in_the_file(twinbench, write):
    entry = "{name = 'job', run = 'true', params.v = {kind = 'text', default = ''}, v = 1.10}"
    write("my.toml", f"{ARMS}workloads = ['fork', {entry}]")
    assert twinbench("check", "my.toml", "-w", "job").err.startswith("Error: my.toml: workloads[2]")


def test_paths_keep_their_meaning_between_the_plans_folder_and_this_one(printed, started, write):
    write("sub/k.deb"), write("job.sh")
    for folder in ("sub/theirs", "ours"):
        write(f"{folder}/workload.toml", 'trial.run = "true"')
    write("sub/my.toml", "arms = {a = {}, b.kernel = 'k.deb'}\nworkloads = [{path = 'theirs'}]")
    for more in ("", "-c 'sh job.sh'"):
        line = f"run sub/my.toml -w theirs ./ours {more}"
        write("saved.toml", printed(line))
        assert labels(started(line))[:2] == ["theirs", "ours"]
        assert started(line).files == started("run saved.toml").files


def test_a_printed_plan_finds_its_footprint_from_another_folder(printed, started, write, tmp_path):
    write_footprint(tmp_path / "web.json")
    write("elsewhere/my.toml", printed("replay web.json"))
    assert labels(started("run elsewhere/my.toml"))[0].endswith("web.json")


def test_an_arm_that_only_a_replaced_workload_could_tell_apart_is_left_out(twinbench):
    checked = twinbench("check", "api-gateway", "-w", "bind", "--json").json
    assert checked["comparisons"] == [{"control": "unpatched", "arm": "patched"}]
    assert "upgraded" in checked["warnings"][0] and "JDK" in checked["warnings"][0]
    for words in (["-w", "api-gateway", "bind"], ["-c", "/opt/jdk$JDK/bin/java"]):
        assert len(twinbench("check", "api-gateway", *words, "--json").json["arms"]) == 3


FACTORS = """
secrets = ["TOKEN"]
workloads = [{name = "job", run = "serve --token $TOKEN --gc ${GC}"}]
factors.gc = {old.env.GC = "old", new.env.GC = "new"}
"""


def test_so_are_a_factor_and_a_secret_but_not_what_a_library_may_read(started, write):
    write("my.toml", f"factors.malloc = {{libc = {{}}, je.env.LD_PRELOAD = 'je.so'}}{FACTORS}")
    plan = started("run my.toml -w fork").plan
    assert ([arm.name for arm in plan.arms], plan.secrets) == (["libc", "je"], ())
    assert [(pair.control, pair.arm) for pair in plan.comparisons] == [("libc", "je")]


def test_a_plan_with_no_other_difference_is_refused(twinbench, write):
    write("my.toml", FACTORS)
    ended = twinbench("run", "my.toml", "-w", "fork")
    assert (ended.status, "differ only in GC" in ended.err) == (2, True)


@pytest.mark.parametrize(
    ("words", "files"),
    [
        (["cat data/*.txt | gzip"], ["data/a.txt"]),
        (["dd if=in.bin | xz > out.txt"], ["in.bin"]),
        (["tar -c data ."], ["data"]),
        (['wc "$TWINBENCH_FILES/in.bin" data', "--container", "app"], ["in.bin"]),
    ],
)
def test_a_command_gets_its_input_however_it_is_named(
    twinbench, tmp_path, monkeypatch, words, files
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    for name in ("data/a.txt", "in.bin", "out.txt"):
        (tmp_path / name).write_text("x")
    shown = twinbench("compare", "pti=off", "pti=on", "--print-plan", "-c", *words)
    assert tomllib.loads(shown.out)["workloads"][0]["files"] == files


@pytest.mark.parametrize(
    ("words", "told"),
    [
        (["a=1", "a=2", "-c", "wc ../in.bin"], "would not be in the guests"),
        (["a=1", "a=2", "-c", "sh job.sh", "--container", "app"], "your file or the image's"),
        (["-c", "sh", "job.sh", "pti=off", "pti=on"], "Quote a command"),
        (["a=1", "a=2", "-w", "old/site", "new/site"], "two different workloads"),
    ],
)
def test_what_could_measure_something_else_is_refused(
    twinbench, tmp_path, monkeypatch, words, told
):
    for name in (
        "in.bin",
        "here/job.sh",
        "here/old/site/workload.toml",
        "here/new/site/workload.toml",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text('trial.run = "true"')
    monkeypatch.chdir(tmp_path / "here")
    refused = twinbench("compare", "--print-plan", *words)
    assert refused.status == 2 and told in refused.err


def test_a_title_keeps_no_variable_in_a_form_that_cannot_be_hidden():
    values = "HOSTS=db1.corp,db2.corp", "HOSTS=db3.corp,db4.corp"
    assert "corp" not in plan_for_values("env", values, Chosen(("syscall",))).plan.title


def test_an_optional_arm_is_no_other_difference(twinbench, write):
    arms = "arms = {a.env.JDK = 17, b = {env.JDK = 21, optional = true}}"
    write("my.toml", f"{arms}\nworkloads = [{{name = 'w', run = 'echo $JDK'}}]")
    assert "differ only in JDK" in twinbench("run", "my.toml", "-w", "fork").err
