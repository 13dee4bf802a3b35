"""Which arm a file's name and folders stand for."""

from pathlib import Path

import pytest

from twinbench.importing.file_arms import find_boots


def arms(names, several_rounds=False):
    paths, warnings = [Path("/results", name) for name in names.split()], []
    boots = find_boots(paths, [{"job"}] * len(paths), warnings, several_rounds)
    return " ".join(boot.arm for boot in boots), warnings


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("off-1 off-2 off-3 on-1 on-2", "off off off on on"),
        ("old1.txt old2.txt new1.txt new2.txt", "old old new new"),
        ("old.1.txt old.2.txt new.1.txt new.2.txt", "old old new new"),
        ("a/try1 a/try2 a/try3 b/try1 b/try2 b/try3", "a a a b b b"),
        ("off-1 on-2 off-3 on-4", "off on off on"),
        ("deb-11 deb-12 el-8 el-9", "deb-11 deb-12 el-8 el-9"),
        ("ext2.txt ext3.txt ext4.txt", "ext2 ext3 ext4"),
        ("baseline patch-1 patch-2", "baseline patch-1 patch-2"),
        ("6.1.0-25 6.1.0-26 6.12.0-1 6.12.0-2", "6.1.0-25 6.1.0-26 6.12.0-1 6.12.0-2"),
        ("deb-11/1 deb-11/2 deb-12/1 deb-12/2 el-9/1", "deb-11 deb-11 deb-12 deb-12 el-9"),
        ("off-1/r.json off-2/r.json on-1/r.json on-2/r.json", "off off on on"),
    ],
)
def test_only_a_number_that_counts_boots_is_dropped(names, expected):
    assert arms(names) == (expected, [])


def test_files_of_several_rounds_are_merged_only_if_all_arms_number_them_alike():
    assert arms("a-1 a-2 b-1 b-2", several_rounds=True) == ("a a b b", [])
    assert arms("a-1 a-2 b-3 b-4", several_rounds=True) == ("a-1 a-2 b-3 b-4", [])
