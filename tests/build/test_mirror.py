import json

import pytest

from tests.support.cache import cache_image
from twinbench import paths
from twinbench.build import mirror
from twinbench.build.for_plan import find_kernel_sources
from twinbench.build.image import Image
from twinbench.errors import BuildError, PlanError
from twinbench.plan.reader import read_plan

OFFERED = [
    ("5.10.0-32-amd64", "5.10.223-1"),
    ("5.10.0-9-amd64", "5.10.70-1"),
    ("6.16.3+deb13-amd64", "6.16.3-1~bpo13+1"),
    ("6.16.12+deb14-amd64", "6.16.12-2"),
]


def source_of(kernel):
    plan = read_plan(f'arms = {{a = {{}}, b.kernel = "{kernel}"}}\nworkloads = ["syscall"]', "p")
    folder, manifest = (image := cache_image("a")).folder, image.manifest
    image = Image(folder, manifest.changed(kernels={"trixie": "6.12.48+deb13-amd64"}))
    return find_kernel_sources(plan, {}, image)[kernel]


@pytest.fixture
def listed(own_folders):
    (paths.cache() / "mirror").mkdir(parents=True)
    listing = [(name, version, [f"linux-image-{name}"]) for name, version in OFFERED]
    (paths.cache() / "mirror" / "kernels.json").write_text(json.dumps(listing))


@pytest.mark.parametrize(
    ("name", "release"),
    [
        ("5.10", "5.10.0-32-amd64"),
        ("5.10.70", "5.10.0-9-amd64"),
        ("5.10.0-9", "5.10.0-9-amd64"),
        ("6.16", "6.16.12+deb14-amd64"),
        ("6.16.3+deb13-amd64", "6.16.3+deb13-amd64"),
    ],
)
def test_a_series_is_its_newest_and_a_version_or_release_is_itself(listed, name, release):
    assert source_of(name).name == release


def test_a_version_that_nobody_has_is_refused_with_those_that_there_are(listed):
    with pytest.raises(PlanError, match="nor has the Debian mirror") as refusal:
        source_of("5.1")
    assert "The mirror has 6.16 and 5.10" in refusal.value.hint


def test_without_a_mirror_the_refusal_says_so(own_folders, monkeypatch):
    def ask():
        raise BuildError("No Debian mirror lists a kernel.")

    monkeypatch.setattr(mirror, "_ask_mirror", ask)
    with pytest.raises(PlanError, match=r"the image has no kernel 5\.10") as refusal:
        source_of("5.10")
    assert "No Debian mirror" in refusal.value.hint
