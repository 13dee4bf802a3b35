import tomllib
from importlib import metadata

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name


@pytest.fixture
def host(sandbox):
    sandbox.fake_python()
    return sandbox


def install(host):
    return host.call("venv.sh", "install_venv")


def is_ready(host):
    return host.call("venv.sh", "venv_is_ready").returncode == 0


@pytest.mark.parametrize("name", ["requirements.txt", "pyproject.toml"])
def test_changed_dependencies_update_the_environment_in_place(host, name):
    install(host)
    assert is_ready(host)
    (host.project / name).write_text("changed")
    assert not is_ready(host)
    install(host)
    assert is_ready(host)
    assert len(host.calls("python -m venv")) == 1


def test_a_failed_install_does_not_count_as_ready(host):
    host.env["PIP_FAILS"] = "yes"
    said = install(host).stderr
    assert "pip could not install" in said and "Collecting click" in said and str(host.log) in said
    assert not is_ready(host)


def test_a_moved_environment_is_made_anew(host):
    install(host)
    host.env["VENV"] = str((host.project / ".venv").rename(host.root / "moved"))
    assert not is_ready(host)
    install(host)
    assert host.calls("python -m venv")[-1].endswith("/moved")
    assert is_ready(host)


def test_a_folder_that_is_no_environment_is_never_emptied(host):
    host.env["VENV"] = str(host.project)
    assert "is not a Python environment" in install(host).stderr
    assert (host.project / "pyproject.toml").exists()


def test_a_python_that_is_too_old_is_refused(host):
    host.fake("python", "exit 1")
    result = install(host)
    assert result.returncode == 1 and "3.11 or later" in result.stderr
    assert host.calls("python -m") == []


def test_every_dependency_is_pinned_down_to_the_last(pytestconfig):
    lines = (pytestconfig.rootpath / "requirements.txt").read_text().splitlines()
    pairs = (line.split("==") for line in lines if not line.startswith("#"))
    pins = {canonicalize_name(name): version for name, version in pairs}
    project = tomllib.loads((pytestconfig.rootpath / "pyproject.toml").read_text())["project"]
    wanted = [*project["dependencies"], *project["optional-dependencies"]["dev"]]
    wanted += [line for name in pins for line in metadata.requires(name) or []]
    for requirement in map(Requirement, wanted):
        if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
            assert pins[canonicalize_name(requirement.name)] in requirement.specifier
