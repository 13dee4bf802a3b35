import pytest

from tests.build.kernels import ELF, RELEASE, compress, make_bzimage, write_tree
from twinbench.build.kernel import build_kernel
from twinbench.build.kernel_sources import find_own_source
from twinbench.errors import InputError
from twinbench.process import run_program


@pytest.fixture
def prepare(tmp_path, image):
    def prepare(bzimage):
        write_tree(tmp_path / "linux", {"arch/x86/boot/bzImage": bzimage})
        return build_kernel(find_own_source("linux", tmp_path), image, print)

    return prepare


def test_a_kernel_is_made_ready_for_direct_boot(prepare):
    kernel = prepare(make_bzimage())
    assert kernel.release == RELEASE
    assert (kernel.folder / "vmlinux").read_bytes() == ELF
    listed = run_program(["cpio", "--quiet", "-t", "-I", kernel.folder / "initramfs"]).split()
    assert {"init", "bin/busybox"} <= set(listed)
    assert RELEASE in run_program(["debugfs", "-R", "ls", kernel.folder / "modules.img"])


def test_a_rebuilt_tree_is_prepared_again(prepare):
    assert prepare(make_bzimage()).release == RELEASE
    assert prepare(make_bzimage(release="7.0.0")).release == "7.0.0"


@pytest.mark.parametrize("bzimage", [ELF, make_bzimage(release="6/../x")], ids=["elf", "path"])
def test_what_is_no_bzimage_is_refused(prepare, bzimage):
    with pytest.raises(InputError, match="linux is not an x86 bzImage"):
        prepare(bzimage)


@pytest.mark.parametrize("kind", ["gzip", "xz", "zstd"])
def test_a_kernel_cut_short_is_bad_input_and_is_not_cached(prepare, cache, kind):
    with pytest.raises(InputError, match="damaged"):
        prepare(make_bzimage(compress(ELF, kind))[:-35])
    assert list(cache.glob("kernels/*/release")) == []
