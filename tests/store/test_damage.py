"""A few hundred of the damages that `make bench ARGS=damage` tries by the thousand."""

import pytest

from tests.support.damage import Sweep
from twinbench.store.checksums import checksum

VERSIONS, FORMAT, APPLICATION = range(18, 20), range(63, 64), range(71, 72)  # the header's bytes


def bits(*places):
    return [8 * byte + bit for each in places for byte in each for bit in range(8)]


@pytest.mark.parametrize(
    "damages",
    [
        pytest.param(lambda sweep: sweep.flips(sweep.places(160)), id="flipped bits"),
        pytest.param(lambda sweep: sweep.flips(bits(VERSIONS, FORMAT, APPLICATION)), id="header"),
        pytest.param(lambda sweep: sweep.lost_pages(step=5), id="lost pages"),
        pytest.param(lambda sweep: sweep.cuts(step=8), id="cuts"),
    ],
)
def test_every_reader_gives_the_same_result_or_says_that_the_file_is_damaged(tmp_path, damages):
    sweep = Sweep(tmp_path)
    counts, wrong = sweep.run(damages(sweep))
    assert wrong == []
    assert counts["noticed"] > counts["harmless"]


def test_a_sound_file_is_not_taken_for_damaged(tmp_path):
    sweep = Sweep(tmp_path)
    assert sweep.run([("nothing", sweep.content)]) == ({"harmless": 1}, [])


def test_a_checksum_is_the_same_in_every_release_of_python():
    assert checksum(None, 7, -(2**40), 0.1, "time", "µs \U0001fae0", b"\0\xff") == 1339843001
