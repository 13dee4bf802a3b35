import errno
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.build.kernels import write_tree
from twinbench.build.cache import build_once, digest_inputs
from twinbench.errors import BuildError

BUILDER = """
import pathlib, sys
from twinbench.build.cache import build_once
def build(work, output):
    (output / "half").touch()
    print("building", flush=True)
    sys.stdin.read()
build_once(pathlib.Path(sys.argv[1]), build, print)
"""


def writes(name, then=None):
    def build(_work, output):
        (output / name).touch()
        if then:
            raise then

    return build


def names(folder):
    return [path.name for path in folder.iterdir() if path.suffix != ".lock"]


def test_a_finished_build_is_reused_until_it_is_refreshed(cache):
    build_once(cache / "thing", writes("first"), print)
    build_once(cache / "thing", writes("second"), print)
    assert names(cache / "thing") == ["first"]
    build_once(cache / "thing", writes("third"), print, refresh=True)
    assert (names(cache), names(cache / "thing")) == (["thing"], ["third"])


def test_an_interrupted_build_leaves_nothing(cache):
    with pytest.raises(KeyboardInterrupt):
        build_once(cache / "thing", writes("half", KeyboardInterrupt()), print)
    assert names(cache) == []


def test_an_interrupted_refresh_keeps_the_old_build(cache):
    build_once(cache / "thing", writes("old"), print)
    with pytest.raises(KeyboardInterrupt):
        build_once(cache / "thing", writes("half", KeyboardInterrupt()), print, refresh=True)
    assert names(cache / "thing") == ["old"]


def test_a_killed_build_is_not_finished_and_the_next_starts_clean(cache):
    command = [sys.executable, "-c", BUILDER, cache / "thing"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as builder:
        assert builder.stdout.readline() == b"building\n"
        builder.kill()
    assert not (cache / "thing").exists()
    build_once(cache / "thing", writes("whole"), print)
    assert (names(cache), names(cache / "thing")) == (["thing"], ["whole"])


@pytest.mark.parametrize(("first_fails", "kept"), [(False, "first"), (True, "second")])
def test_of_two_builds_at_once_the_second_waits_and_builds_only_if_it_must(
    cache, first_fails, kept
):
    began, waiting = threading.Event(), threading.Event()

    def slow(work, output):
        began.set()
        waiting.wait(20)
        writes("first", BuildError("failed") if first_fails else None)(work, output)

    with ThreadPoolExecutor() as pool:
        first = pool.submit(build_once, cache / "thing", slow, print)
        assert began.wait(20)
        build_once(cache / "thing", writes("second"), lambda *_: waiting.set())
    assert waiting.is_set()
    assert bool(first.exception()) == first_fails
    assert names(cache / "thing") == [kept]


def test_a_full_disk_is_explained(cache):
    with pytest.raises(BuildError, match="No space") as caught:
        build_once(cache / "thing", writes("half", OSError(errno.ENOSPC, "No space")), print)
    assert "TWINBENCH_CACHE" in caught.value.hint


def test_a_digest_follows_names_and_contents_and_not_places_or_python_caches(tmp_path):
    trees = [{"a": b"1"}, {"a": b"2"}, {"b": b"1"}, {"sub/a": b"1"}, {"a": b"1", "b": b""}]
    digests = [digest_inputs(write_tree(tmp_path / str(n), t)) for n, t in enumerate(trees)]
    assert len(set(digests)) == len(trees)
    moved = write_tree(tmp_path / "moved", {"a": b"1", "__pycache__/a.pyc": b""})
    assert digest_inputs(moved) == digests[0]


def test_a_digest_keeps_its_strings_apart():
    assert digest_inputs("ab", "c") != digest_inputs("a", "bc")
