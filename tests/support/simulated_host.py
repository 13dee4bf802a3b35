"""The real scheduler and statistics on a host that is made of seeded noise."""

import math
import random
from dataclasses import dataclass

from twinbench.stats.delta import Readings, find_delta
from twinbench.stats.disturbance import find_stand_ins, without_disturbance
from twinbench.stats.judge import Rules, judge
from twinbench.stats.schedule import boot_order, schedule_trials

ARMS = ("control", "arm")
RULES = Rules(family=1, margin=0.03)


@dataclass(frozen=True)
class Scene:
    """Each pair is how often a thing happens, and by what factor it lengthens a trial."""

    effect: float = 0
    stalls: tuple = (0, 1)  # of the arm
    control_stalls: tuple = (0, 1)
    host_stalls: tuple = (0, 1)  # of either arm, whose vCPU waits meanwhile
    waits_known: bool = True
    slow_boots: tuple = (0, 1)  # of the arm
    correlation: float = 0  # of each arm's luck, from one boot to the next
    fastest: float = 0  # the least time that the driver allows
    trials: int = 24
    trial_noise: float = 0.05

    @property
    def truth(self):
        """The change of the mean that the arm itself causes."""
        stalls, boots, control = (
            1 + share * (factor - 1)
            for share, factor in (self.stalls, self.slow_boots, self.control_stalls)
        )
        return (1 + self.effect) * stalls * boots / control - 1


class Host:
    def __init__(self, seed, scene):
        self._random, self._scene = random.Random(seed), scene
        self._gauss = self._random.gauss
        self._slope = self._gauss(0, 0.002)  # for each trial, as when a host heats up
        self._level = 0.0
        self._luck = {arm: self._gauss(0, 0.01) for arm in ARMS}
        self._boots = {}

    def boot(self, order):
        scene, kept = self._scene, self._scene.correlation
        self._level = self._gauss(0, 0.1)
        for arm, luck in self._luck.items():
            self._luck[arm] = kept * luck + self._gauss(0, 0.01 * math.sqrt(1 - kept**2))
        self._boots = dict(self._luck)
        self._boots[order[0]] -= 0.002  # the first to boot gets the better memory
        self._boots["arm"] += math.log((1 + scene.effect) * self._draw(scene.slow_boots))

    def trial(self, arm):
        """Its time, and the share of that which the vCPU waited."""
        scene = self._scene
        self._level += self._gauss(self._slope, 0.005)
        time = math.exp(self._level + self._gauss(self._boots[arm], scene.trial_noise))
        time *= self._draw(scene.stalls if arm == "arm" else scene.control_stalls)
        delay = self._draw(scene.host_stalls)
        return time * delay, (1 - 1 / delay) * scene.waits_known

    def _draw(self, event):
        share, factor = event
        return factor if share and self._random.random() < share else 1


def looks(seed, scene, rules=RULES, rounds=20):
    """What an operator sees after each round of one run."""
    host, deltas = Host(seed, scene), {}
    for number in range(1, rounds + 1):
        host.boot(boot_order(ARMS, number))
        trials = {arm: [] for arm in ARMS}
        steps = schedule_trials(
            ARMS, trials=scene.trials, warmup=0, seed=seed, round_number=number, point=0
        )
        for step in steps:
            trials[step.arm].append(host.trial(step.arm))
        deltas[number] = find_delta(*(_read(trials[arm], scene.fastest) for arm in ARMS))
        yield judge(list(without_disturbance(deltas).values()), rules)


def course(seed, scene, rules=RULES, rounds=42):
    """The looks up to that at which the run stops."""
    seen = []
    for look in looks(seed, scene, rules, rounds):
        seen.append(look)
        if look.settled:
            break
    return seen


def _read(trials, fastest):
    times, waits = zip(*trials, strict=True)
    clipped = [max(time, fastest * (1 + time % 0.001)) for time in times]
    limited = 2 * sum(time < fastest for time in times) > len(times)
    return Readings(clipped, limited, find_stand_ins(clipped, waits))
