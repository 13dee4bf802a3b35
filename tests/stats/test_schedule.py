from collections import Counter

from twinbench.stats.schedule import boot_order, schedule_trials


def schedule(arms="AB", **changes):
    settings = {"trials": 24, "warmup": 0, "seed": 1, "round_number": 1, "point": 0}
    return schedule_trials(list(arms), **settings | changes)


def blocks(steps, size):
    order = "".join(step.arm for step in steps)
    return [order[start : start + size] for start in range(0, len(order), size)]


def test_two_arms_run_in_abba_blocks_that_face_either_way_equally_often():
    counts = Counter(blocks(schedule(trials=2000), 4))
    assert set(counts) == {"ABBA", "BAAB"}
    assert 450 < counts["ABBA"] < 550


def test_more_arms_run_in_any_order_and_then_its_reverse():
    found = set(blocks(schedule("ABC", trials=200), 6))
    assert len(found) == 6
    assert all(sorted(block[:3]) == list("ABC") and block == block[::-1] for block in found)


def test_every_arm_warms_up_first_and_trials_of_one_number_are_neighbours():
    steps = schedule("ABC", trials=4, warmup=1)
    turns = [(True, 0), (False, 0), (False, 1), (False, 2), (False, 3)]
    assert [(step.warmup, step.number) for step in steps] == [t for t in turns for _ in "ABC"]
    assert len(set(steps)) == len(steps)


def test_an_odd_warm_up_does_not_shift_the_blocks():
    assert set(blocks(schedule(warmup=1)[2:], 4)) <= {"ABBA", "BAAB"}


def test_the_seed_the_round_and_the_point_fix_the_order():
    assert schedule() == schedule()
    others = [schedule(), schedule(seed=2), schedule(round_number=2), schedule(point=1)]
    assert len(set(map(tuple, others))) == 4


def test_boot_order_alternates():
    orders = ["".join(boot_order(list("ABC"), number)) for number in (1, 2, 3, 4)]
    assert orders == ["ABC", "CBA", "ABC", "CBA"]
