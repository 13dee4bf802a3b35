import shutil

import pytest

from twinbench import paths
from twinbench.build import packer
from twinbench.build.definition import find_definition
from twinbench.build.image import find_image, image_folder, input_digest, open_image
from twinbench.errors import BuildError


@pytest.fixture
def package(tmp_path, monkeypatch):
    """A copy of the shipped data and the agent, which the build then reads."""
    for name, folder in (("DATA", "data"), ("AGENT", "agent")):
        monkeypatch.setattr(paths, name, shutil.copytree(getattr(paths, name), tmp_path / folder))
    monkeypatch.setattr(packer, "TEMPLATE", paths.DATA / "packer" / packer.TEMPLATE.name)
    return tmp_path


@pytest.mark.parametrize(
    ("file", "rebuilds"),
    [
        ("data/packer/guest.pkr.hcl", True),
        ("data/guest/packer/seal.sh", True),
        ("data/bake/microbench/main.c", True),
        ("agent/server.py", False),
        ("data/workloads/bind/start.sh", False),
        ("data/workloads/bind/workload.toml", False),
    ],
)
def test_only_what_ends_up_in_an_image_changes_its_digest(package, file, rebuilds):
    before = input_digest(find_definition("base"))
    (package / file).write_text((package / file).read_text() + "\n")
    assert (input_digest(find_definition("base")) != before) is rebuilds


@pytest.mark.parametrize(
    ("change", "rebuilds"),
    [
        ({"packages": ("less",)}, True),
        ({"kernel_suites": ("sid",)}, True),
        ({"description": "Other words"}, False),
    ],
)
def test_all_of_a_definition_but_its_description_is_in_the_digest(change, rebuilds):
    base = find_definition("base")
    assert (input_digest(base.changed(**change)) != input_digest(base)) is rebuilds


def test_an_image_is_found_by_the_digest_of_its_inputs(image):
    base = find_definition("base")
    assert find_image(base) is None
    shutil.copytree(image.folder, image_folder("base", input_digest(base)))
    assert find_image(base).manifest == image.manifest
    assert find_image(base.changed(packages=("less",))) is None


@pytest.mark.parametrize("lost", ["manifest.json", "disk.qcow2"])
def test_a_damaged_image_says_how_to_build_it_again(image, lost):
    (image.folder / lost).unlink()
    with pytest.raises(BuildError, match="damaged") as caught:
        open_image(image.folder)
    assert "--image base --refresh" in caught.value.hint
