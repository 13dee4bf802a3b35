"""Merging an image's layers, which anyone may have made."""

import tarfile

import pytest

from tests.support.containers import hard_link, member, pack, symlink
from twinbench.build.oci_layers import merge_layers


@pytest.fixture
def merged(tmp_path):
    def merge(*layers):
        """Each name, with a file's content, a link's target, or None for a folder."""
        files = [tmp_path / str(number) for number in range(len(layers))]
        for file, layer in zip(files, layers, strict=True):
            file.write_bytes(pack(layer))
        merge_layers(files, tmp_path / "merged", "r")
        with tarfile.open(tmp_path / "merged") as archive:
            return {
                x.name[2:]: x.linkname if x.issym() else x.isdir() or archive.extractfile(x).read()
                for x in archive.getmembers()[1:]
            }

    return merge


def test_a_later_layer_replaces_files_and_adds_to_folders(merged):
    lower = [member("a/"), member("a/x", b"1"), member("a/y", b"2"), member("b/c", b"3")]
    upper = [member("./a/"), member("./a/x", b"4"), member("b", b"5")]
    assert merged(lower, upper) == {"a": True, "a/x": b"4", "a/y": b"2", "b": b"5"}


def test_whiteouts_hide_only_what_lies_beneath(merged):
    lower = [member("a/x"), member("b/old"), member("c")]
    upper = [member("b/new"), member("b/.wh..wh..opq"), member(".wh.a"), member("d/.wh.none")]
    assert merged(lower, upper) == {"b": True, "b/new": b"", "c": b""}


def test_a_hard_link_outlives_the_name_that_it_was_made_from(merged):
    lower = [member("a", b"old"), hard_link("b", "a"), hard_link("c", "./a")]
    assert merged(lower, [member("a", b"new")]) == {"a": b"new", "b": b"old", "c": b"old"}


@pytest.mark.parametrize("target", ["/etc", "../../../etc", "etc"])
def test_a_link_leads_into_the_image_and_never_out_of_it(merged, target):
    found = merged([symlink("out", target)], [member("out/passwd", b"x"), member("../../y")])
    assert found == {"out": target, "etc": True, "etc/passwd": b"x", "y": b""}


def test_a_loop_of_links_ends(merged):
    assert b"x" in merged([symlink("a", "b"), symlink("b", "a"), member("a/x", b"x")]).values()


def test_a_hard_link_to_a_file_of_this_machine_is_refused(merged):
    with pytest.raises(tarfile.TarError, match="hard link to no file"):
        merged([hard_link("stolen", "../../etc/passwd")])


def test_a_link_that_becomes_an_empty_folder_leaves_its_target_alone(merged):
    lower = [member("usr/lib/x"), symlink("lib", "usr/lib")]
    found = merged(lower, [member("lib/"), member("lib/.wh..wh..opq")])
    assert found == {"usr": True, "usr/lib": True, "usr/lib/x": b"", "lib": True}
