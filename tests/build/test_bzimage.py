import pytest

from tests.build.kernels import ELF, RELEASE, compress, make_bzimage
from twinbench.build.bzimage import read_release, unpack


def test_the_release_is_the_first_word_of_the_version():
    assert read_release(make_bzimage()) == RELEASE


@pytest.mark.parametrize(
    "image", [b"", ELF * 50, make_bzimage()[:0x208]], ids=["empty", "elf", "cut"]
)
def test_anything_else_has_no_release(image):
    assert read_release(image) is None


@pytest.mark.parametrize("kind", ["gzip", "xz", "zstd", "lz4"])
def test_the_elf_kernel_is_unpacked(work, kind):
    assert unpack(make_bzimage(compress(ELF, kind)), work) == ELF


def test_zero_setup_sectors_means_four(work):
    assert unpack(make_bzimage(setup_sectors=0), work) == ELF


def test_a_kernel_without_a_direct_entry_is_left_packed(work):
    assert unpack(make_bzimage(compress(ELF[:64], "gzip")), work) is None


def test_an_unknown_compression_is_left_to_the_kernel(work):
    assert unpack(make_bzimage(b"BZh9" + bytes(40)), work) is None
