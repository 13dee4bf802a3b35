import os
import subprocess
import sys
import tarfile
import zipfile

import pytest

from tests.packaging.project import build, copy_project

CACHES = ("__pycache__/x.cpython-311.pyc", ".mypy_cache/x.json", ".ruff_cache/x")
PLACES = {
    "provisioning/agent": "twinbench/agent",
    "provisioning/appliance": "twinbench/data/appliance",
    "provisioning/bake": "twinbench/data/bake",
    "provisioning/boot": "twinbench/data/boot",
    "provisioning/guest": "twinbench/data/guest",
    "provisioning/machine": "twinbench/data/machine",
    "provisioning/remote": "twinbench/remote",
    "provisioning/workloads": "twinbench/data/workloads",
    "images": "twinbench/data/images",
    "packer": "twinbench/data/packer",
    "appliance/twinbench/build": "twinbench/build",  # a name that ignore rules often catch
    "appliance/twinbench/plans": "twinbench/plans",
    "appliance/twinbench/report/templates": "twinbench/report/templates",
    "tui/twinbench_tui": "twinbench_tui",
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A copy of the checkout, with the caches that working in it leaves."""
    project = copy_project(tmp_path_factory.mktemp("project"))
    for path in (project / folder / name for folder in PLACES for name in CACHES):
        path.parent.mkdir(exist_ok=True)
        path.touch()
    return project


@pytest.fixture(scope="module", params=["checkout", "sdist"])
def installed(request, project, tmp_path_factory):
    """The unpacked wheel, built from the checkout or by way of the source archive."""
    if request.param == "sdist":
        sources = tmp_path_factory.mktemp("sdist")
        with tarfile.open(build(project, "sdist")) as archive:
            archive.extraction_filter = getattr(tarfile, "data_filter", None)
            archive.extractall(sources)
        [project] = sources.iterdir()
    folder = tmp_path_factory.mktemp("installed")
    with zipfile.ZipFile(build(project, "wheel")) as wheel:
        wheel.extractall(folder)
    return folder


def files(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def is_cache(name):
    return "__pycache__" in name or "_cache/" in name


@pytest.mark.parametrize("source", PLACES)
def test_the_wheel_holds_every_file_of(project, installed, source):
    expected = {name for name in files(project / source) if not is_cache(name)}
    assert expected
    assert files(installed / PLACES[source]) == expected


def test_the_wheel_holds_the_style_sheets_and_type_markers(installed):
    needed = {"twinbench_tui/app.tcss", "twinbench_tui/live/screen.tcss", "twinbench/py.typed"}
    assert needed <= files(installed)


def test_the_wheel_holds_two_packages_and_no_caches(installed):
    assert list(filter(is_cache, files(installed))) == []
    tops = {path.name for path in installed.iterdir() if path.suffix != ".dist-info"}
    assert tops == {"twinbench", "twinbench_tui"}


def test_the_installed_package_finds_its_own_data(installed):
    script = (
        "from twinbench.build.definition import FOLDER, find_definition;"
        "print(find_definition('xen').layers[0], FOLDER.resolve())"
    )
    env = os.environ | {"PYTHONPATH": str(installed)}
    found = subprocess.check_output([sys.executable, "-Bc", script], env=env, text=True)
    assert found == f"base {installed}/twinbench/data/images\n"
