import pytest

from tests.support.hosts import GIB, MadeUpBackend, emulating_host, kvm_host
from twinbench.errors import HostError
from twinbench.service.doctor import checks, software


@pytest.fixture
def examined(tmp_path, monkeypatch):
    """The findings that are not ok, by name, on a host that is well but for `changes`."""
    monkeypatch.setenv("TWINBENCH_CACHE", str(tmp_path / "not/yet/there"))

    def examined(host=None, **changes):
        well = {
            "KEYRING": tmp_path,
            "find_program": str,
            "packer_version": lambda: "1.0",
            "find_noise": list,
            "measure_jitter": lambda: 0.01,
            "SPACE_NEEDED": 0,
        }
        MadeUpBackend(host or kvm_host()).register(monkeypatch)
        for name, stand_in in (well | changes).items():
            monkeypatch.setattr(software if hasattr(software, name) else checks, name, stand_in)
        return {each.name: each for each in checks.examine("qemu:///system") if each.level != "ok"}

    return examined


def test_a_good_host_has_nothing_to_fix_and_nothing_is_written(examined, tmp_path):
    assert (examined(), list(tmp_path.iterdir())) == ({}, [])


def test_emulation_few_cores_little_memory_and_jitter_are_warnings_with_advice(examined):
    found = examined(emulating_host(cores=2, free_memory=GIB), measure_jitter=lambda: 0.3)
    assert list(found) == ["accelerator", "cpus", "memory", "jitter"]
    assert all(each.level == "warning" and each.advice for each in found.values())


def test_one_problem_does_not_hide_the_next(examined):
    def refuse(_uri):
        raise HostError("no daemon")

    found = examined(refuse, find_program=lambda name: name != "mke2fs", SPACE_NEEDED=2**70)
    levels = {name: each.level for name, each in found.items()}
    assert levels == dict.fromkeys(("libvirt", "programs", "disk"), "problem")
    assert "e2fsprogs" in found["programs"].advice


@pytest.mark.parametrize(
    ("marker", "advice"), [(".", "apt-get install"), ("absent", "Debian calls those:")]
)
def test_apt_is_advised_only_where_it_is_at_home(examined, tmp_path, marker, advice):
    found = examined(
        _DEBIAN_FAMILY=tmp_path / marker,
        KEYRING=tmp_path / "keys.gpg",
        find_program=lambda name: name != "sfdisk",
    )["build programs"]
    assert found.state == f"missing: sfdisk, {tmp_path}/keys.gpg"
    assert found.advice.endswith(f"{advice} fdisk debian-archive-keyring")
