import pytest

from tests.build.kernels import make_deb, write_tree
from twinbench.build.kernel_sources import find_image_source, find_own_source, names_a_path
from twinbench.errors import InputError

KERNEL = {"boot/vmlinuz-6.1": b"kernel"}
MODULES = {"lib/modules/6.1/kernel/fs/ext4.ko": b"module"}
TREE = {"Kbuild": b"", "arch/x86/boot/bzImage": b"kernel", "fs/ext4.ko": b"module"}


def assert_unpacks(source, work):
    kernel, modules, _ = source.unpack(work)
    assert kernel.read_bytes() == b"kernel"
    assert (modules / "kernel/fs/ext4.ko").read_bytes() == b"module"


@pytest.mark.parametrize(
    "files",
    [
        KERNEL | MODULES,
        {
            "usr/lib/modules/6.1/vmlinuz": b"kernel",
            "usr/lib/modules/6.1/kernel/fs/ext4.ko": b"module",
        },
    ],
    ids=["boot", "usr"],
)
def test_a_package_gives_its_kernel_and_modules(tmp_path, work, files):
    make_deb(tmp_path / "k.deb", files)
    assert_unpacks(find_own_source("k.deb", tmp_path), work)


def test_a_folder_joins_split_packages_and_leaves_out_debug_symbols(tmp_path, work):
    make_deb(tmp_path / "debs/image.deb", KERNEL)
    make_deb(tmp_path / "debs/modules.deb", MODULES)
    (tmp_path / "debs/image-dbg_1.deb").write_text("never opened")
    assert_unpacks(find_own_source("debs", tmp_path), work)


def test_a_kernel_with_everything_built_in_needs_no_modules(tmp_path, work):
    make_deb(tmp_path / "k.deb", KERNEL | {"lib/modules/6.1/modules.builtin": b""})
    assert find_own_source("k.deb", tmp_path).unpack(work)[0].read_bytes() == b"kernel"


def test_a_packages_scripts_do_not_run(tmp_path, work):
    script = f"#!/bin/sh\ntouch '{tmp_path}/ran'\n".encode()
    make_deb(tmp_path / "k.deb", KERNEL | MODULES | {"DEBIAN/preinst": script})
    assert_unpacks(find_own_source("k.deb", tmp_path), work)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        (MODULES, "holds 0 kernels"),
        (KERNEL | MODULES | {"boot/vmlinuz-6.2": b""}, "holds 2 kernels"),
        (KERNEL, "not its modules"),
    ],
)
def test_a_package_must_hold_one_whole_kernel(tmp_path, work, files, problem):
    make_deb(tmp_path / "k.deb", files)
    with pytest.raises(InputError, match=problem):
        find_own_source("k.deb", tmp_path).unpack(work)


def test_a_link_out_of_the_package_is_no_kernel(tmp_path, work):
    (tmp_path / "outside").touch()
    make_deb(tmp_path / "k.deb", MODULES | {"boot/vmlinuz-6.1": tmp_path / "outside"})
    with pytest.raises(InputError, match="holds 0 kernels"):
        find_own_source("k.deb", tmp_path).unpack(work)


@pytest.mark.parametrize("keep", [0, 8, 100, -60])
def test_a_package_cut_short_is_named(tmp_path, work, keep):
    deb = make_deb(tmp_path / "k.deb", KERNEL | MODULES)
    deb.write_bytes(deb.read_bytes()[:keep])
    with pytest.raises(InputError, match=r"k\.deb cannot be unpacked"):
        find_own_source("k.deb", tmp_path).unpack(work)


@pytest.mark.parametrize("order", [b"fs/ext4.o\n", b"fs/ext4.ko\n"])
def test_a_build_tree_gives_the_modules_that_it_lists(tmp_path, work, order):
    write_tree(tmp_path / "linux", TREE | {"modules.order": order, "fs/stale.ko": b""})
    assert_unpacks(find_own_source("linux", tmp_path), work)
    assert list(work.rglob("stale.ko")) == []


def test_a_trees_digest_follows_its_modules_and_not_its_sources(tmp_path):
    tree = write_tree(tmp_path / "linux", TREE | {"modules.order": b"fs/ext4.o\n"})
    source = find_own_source("linux", tmp_path)
    before = source.digest()
    write_tree(tree, {"fs/ext4.c": b"edited"})
    assert source.digest() == before
    write_tree(tree, {"fs/ext4.ko": b"rebuilt"})
    assert source.digest() != before


@pytest.mark.parametrize("line", ["fs/unbuilt.o", "../outside.o", "{folder}/outside.o"])
def test_a_listed_module_must_be_in_the_tree(tmp_path, line):
    (tmp_path / "outside.ko").touch()
    write_tree(tmp_path / "linux", TREE | {"modules.order": line.format(folder=tmp_path).encode()})
    with pytest.raises(InputError, match="is missing") as caught:
        find_own_source("linux", tmp_path).digest()
    assert "make modules" in caught.value.hint


@pytest.mark.parametrize(
    ("name", "hint"),
    [("linux", "make bzImage"), ("none.deb", "twinbench kernels"), ("~no-one/k", "a .deb")],
)
def test_a_path_with_no_built_kernel_gets_a_next_step(tmp_path, name, hint):
    write_tree(tmp_path / "linux", {"Kbuild": b""})
    with pytest.raises(InputError) as caught:
        find_own_source(name, tmp_path)
    assert hint in caught.value.hint


def test_versions_are_told_from_paths():
    assert not any(map(names_a_path, ["default", "newest", "6.1", "6.12.48+deb13-amd64"]))
    assert all(map(names_a_path, ["linux", "./6.1", "6.1.deb", "~/debs"]))


@pytest.mark.parametrize(
    ("name", "suite"),
    [("default", "stable"), ("newest", "next"), ("5.10", "old"), ("6.9.4-amd64", "stable")],
)
def test_an_images_kernel_is_found_by_any_of_its_names(image, name, suite):
    assert find_image_source(name, image).files == (image.folder / f"kernels/{suite}/image.deb",)


def test_a_series_is_not_taken_for_a_longer_one(image):
    with pytest.raises(InputError, match=r"no kernel 6\.1") as caught:
        find_image_source("6.1", image)
    assert "6.12," in caught.value.hint and "nearest" not in caught.value.hint
