import pytest

from tests.support.cache import cache_image
from tests.support.runs import MadeUpRun
from twinbench import paths
from twinbench.build.cache import build_once, work_folder
from twinbench.errors import HostError
from twinbench.execution.control import listen
from twinbench.machines.libvirt import backend
from twinbench.machines.libvirt.resources import claim_prefix
from twinbench.store.ownership import private_file


def dead_prefix(run):
    with claim_prefix(run) as prefix:
        return prefix


def make_run(name):
    """With the files that a runner has while it lives."""
    run = MadeUpRun(paths.home() / "runs" / f"{name}.db")
    listen(run.path).close()
    (private_file(run.path, ".work") / "payload").mkdir(parents=True)
    private_file(run.path, ".log").touch()
    return run


def files():
    folders = paths.home(), paths.cache()
    return {path for folder in folders for path in folder.rglob("*")}


def test_what_a_killed_runner_left_is_listed_and_removed_only_on_request(host):
    make_run("dead0000").close()
    left = host.add_lab(dead_prefix("dead0000"))
    before, files_before = host.names(), files()

    listed = host.clean()["items"]
    kinds = [item["kind"] for item in listed]
    assert kinds == ["guest", "network", "volume", "socket", "work folder"]
    assert "5 items, 1.0 MiB. Add --remove" in host.invoke().stdout
    assert (host.names(), files()) == (before, files_before)

    assert host.clean("--remove")["items"] == [item | {"removed": True} for item in listed]
    assert host.names() == before - left
    gone = {path.name for path in files_before - files()}
    assert gone == {"dead0000.sock", "dead0000.work", "payload"}
    assert host.invoke().stdout == "Found nothing to remove.\n"


def test_other_peoples_things_stay_even_under_names_like_ours(host):
    prefix = dead_prefix("dead0000")
    host.add_guest("web"), host.add_guest(f"{prefix}000000", tag="")
    host.add_network("lan", "virbr7"), host.add_network(f"{prefix}0", "virbr8")
    host.add_volumes("holiday.iso", "image-of-mine", "tb-notes")
    xml = "<pool type='dir'><name>theirs</name><target><path>/theirs</path></target></pool>"
    volume = f"<volume><name>{prefix}payload</name><capacity>1</capacity></volume>"
    host.connection.storagePoolCreateXML(xml).createXML(volume)
    for folder in ("images/holiday-0123456789abcdef", "kernels/mine", "tools"):
        (paths.cache() / folder).mkdir(parents=True)
    before = host.names(), files()

    assert host.clean("--remove", "--finished")["items"] == []
    assert (host.names(), files()) == before


def test_nothing_of_a_run_that_may_be_live_is_touched(host):
    with make_run("here0000"), claim_prefix("0ther000") as of_another_user:
        for prefix in (dead_prefix("here0000"), of_another_user, "tb-far00000-ffffff1a2b-"):
            host.add_lab(prefix)
        host.add_volumes("image-0123456789abcdef-disk.qcow2")  # on its way up
        before = host.names(), files()
        found = host.clean("--remove")
        assert (found["items"], len(found["kept"])) == ([], 3)
        assert (host.names(), files()) == before


def test_the_files_of_a_deleted_run_go(host):
    run = make_run("g0ne0000")
    run.close()
    run.path.rename(run.path.with_suffix(".new"))
    host.clean("--remove")
    assert {path.name for path in files()} == {"runs", ".live"}


def test_an_upload_that_was_cut_short_goes_and_a_whole_one_stays(host):
    whole = {"kernel-0123456789abcdef-bzImage", "kernel-0123456789abcdef-bzImage.whole"}
    host.add_volumes(*whole, "image-0123456789abcdef-disk.qcow2")
    host.clean("--remove")
    assert set(host.pool.names()) == whole


def test_a_killed_builds_folder_goes_and_a_running_builds_stays(host):
    killed = cache_image("a").folder
    work_folder(killed).mkdir()

    def build(work, _output):
        [item] = host.clean("--remove")["items"]
        assert (item["name"], work.exists()) == (str(work_folder(killed)), True)

    build_once(paths.cache() / "kernels" / ("b" * 16), build, print)
    assert (killed.exists(), work_folder(killed).exists()) == (True, False)


@pytest.mark.parametrize("broken", ["connect", "delete"])
def test_what_libvirt_refuses_is_reported_and_the_rest_is_done(host, monkeypatch, broken):
    def refuse(*_):
        raise HostError("libvirt says no")

    run = make_run("dead0000")
    run.close()
    host.add_lab(dead_prefix("dead0000"))
    monkeypatch.setattr(backend if broken == "connect" else type(host.pool), broken, refuse)
    assert host.invoke("--remove").exception.message == "libvirt says no"
    assert not private_file(run.path, ".sock").exists()
