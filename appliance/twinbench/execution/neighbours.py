"""An arm's neighbours. Each repeats its workload, and is paused between the arm's trials."""

import shlex

from twinbench.errors import RefusedError
from twinbench.execution.environment import Environment
from twinbench.execution.servers import start_service, why_down
from twinbench.execution.together import side_by_side
from twinbench.machines.protocols import Lab, Machine
from twinbench.model.spec import Spec
from twinbench.workloads.definition import Part, Service, TrialTable

_LOAD = "load"
_FIRST_TRIAL_SECONDS = 900
# A pause may fail a trial, by a time-out of its own.
_LOOP = """
failures=0
while [ "$failures" -lt 3 ]; do
    if {trial}; then failures=0 && : >"$TB_SCRATCH/.working"; else failures=$((failures + 1)); fi
done
exit 1
"""


def start_neighbours(spec: Spec, lab: Lab) -> None:
    """Returns once each has finished a trial. A server and its client share their guest."""
    arms = {machine: arm for arm in lab.arms for machine in lab.neighbours.get(arm, ())}

    def start(machine: Machine) -> None:
        point = spec.neighbours[arms[machine]]
        place, definition = Environment(spec, lab._replace(addresses={}), point), point.definition
        services = {"backend": definition.backend, "server": definition.server}
        env = place.in_arm(arms[machine])
        parts: tuple[Part, ...] = ("backend", "server")
        containers = {str(part): place.container(part, arms[machine]) for part in parts}
        machine.set_pinned(False)
        for name, service in (*services.items(), (_LOAD, _as_service(definition.trial))):
            container = containers.get(name)
            if service and (
                problem := start_service(machine, service, place, env, container, name)
            ):
                whose = f"The neighbours of arm {arms[machine]}"
                hint = f"Run {point.workload} as a workload of its own first, and correct it."
                error = RefusedError(f"{whose} cannot work: their {name} {problem}", hint)
                error.public = RefusedError(f"{whose} cannot work.", hint)
                raise error
        machine.set_paused(True)
        machine.set_pinned(True)

    side_by_side(start, arms, arms)


def find_idle_neighbour(lab: Lab, arm: str) -> str | None:
    causes = (why_down(x, Service(start=_LOAD), _LOAD) for x in lab.neighbours.get(arm, ()))
    return next((f"a neighbour stopped working: {cause}" for cause in causes if cause), None)


def _as_service(trial: TrialTable) -> Service:
    commands = filter(None, (trial.before, trial.run, trial.after))
    steps = " && ".join(f"sh -c {shlex.quote(command)} >/dev/null" for command in commands)
    return Service().changed(
        start=_LOOP.format(trial=steps),
        ready='test -e "$TB_SCRATCH/.working"',
        timeout=trial.timeout or _FIRST_TRIAL_SECONDS,
    )
