"""Folders in TWINBENCH_CACHE as builds leave them, with a few bytes in each."""

from twinbench import paths
from twinbench.build.cache import build_once
from twinbench.build.image import image_folder, open_image
from twinbench.build.integrity import digest_folder, record_digests
from twinbench.model.image import Manifest
from twinbench.model.spec import Built, StoredKernel


def cache_image(digit, content=None):
    def build(_work, output):
        (output / "disk.qcow2").write_text(content or digit)
        fields = {"built": "", "seconds": 0, "packer": "", "kernels": {}, "packages": {}}
        manifest = Manifest(name="base", inputs=digit * 64, digests=digest_folder(output), **fields)
        (output / "manifest.json").write_text(manifest.model_dump_json())

    folder = image_folder("base", digit * 64)
    build_once(folder, build, print, refresh=True)
    return open_image(folder)


def cache_kernel(digit):
    def build(_work, output):
        (output / "bzImage").write_text(digit)
        record_digests(output)

    folder = paths.cache() / "kernels" / (digit * 16)
    build_once(folder, build, print)
    return folder


def booting_from(image, kernel, release="6.12.48+deb13-amd64"):
    stored = StoredKernel(folder=kernel.name, release=release)
    return Built(image=image.manifest, kernels={"default": stored})
