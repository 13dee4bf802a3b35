import pytest

from twinbench.build.cache import digest_file
from twinbench.build.image import Image
from twinbench.model.image import Manifest


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TWINBENCH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def work(tmp_path):
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


@pytest.fixture
def image(tmp_path):
    """A finished image's folder, with a few bytes in each file."""
    folder = tmp_path / "base-0123"
    kernels = {"stable": "6.9.4-amd64", "old": "5.10.0-3-amd64", "next": "6.12.1-amd64"}
    names = ["disk.qcow2", "busybox", *(f"kernels/{suite}/image.deb" for suite in kernels)]
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)
    manifest = Manifest(
        name="base",
        inputs="0123",
        built="2026-01-02T03:04:05+00:00",
        seconds=1,
        packer="1",
        kernels=kernels,
        digests={name: digest_file(folder / name) for name in names},
        packages={},
    )
    (folder / "manifest.json").write_text(manifest.model_dump_json())
    return Image(folder, manifest)
