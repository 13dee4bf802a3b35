"""A run's spec and status as its file spells them, in every format so far.

The file gives all specs the same keys, so those of other origins stand empty there.
"""

import json
import re
from typing import Any

from twinbench.model.spec import Built, Imported, Measured, Pending, Spec, Unbuilt
from twinbench.model.status import Failure, Status

_EMPTY: dict[str, Any] = {
    **dict.fromkeys(("driver", "estimated_round_seconds", "unbuilt", "request", "imported")),
    **{"seed": 0, "image": {}, "kernels": {}, "own_images": {}, "microcode": {}},
    "containers": [],
    **{"exported_labels": [], "control_assumed": None, "own_driver": False, "machines": {}},
}
# Errors that quote ssh or a setup's output, from before errors had a `public` form.
_QUOTING = re.compile(r"(Cannot reach) |(The setup of arm [^:]+): ")


def write_spec(spec: Spec) -> str:
    own = spec.origin.model_dump(mode="json", exclude={"host"})
    if isinstance(spec.origin, Measured):
        build = own.pop("build")
        own |= build if spec.built else {"unbuilt": build}
    elif isinstance(spec.origin, Pending):
        del own["uri"]
        own = {"request": own}
    else:
        del own["by_boot"]
        own |= {"imported": own.pop("source"), "exported_labels": own.pop("labels")}
    common = spec.model_dump(mode="json", exclude={"origin"})
    return json.dumps(common | _EMPTY | own | {"bench": spec.describe_host()})


def read_spec(text: str) -> Spec:
    stored = dict(json.loads(text))
    host = stored.pop("bench", {})
    own = {key: stored.pop(key, empty) for key, empty in _EMPTY.items()}
    origin: Measured | Imported | Pending
    if own["request"]:
        origin = Pending(uri=host["uri"], **own["request"])
    elif own["imported"]:
        assumed = own["control_assumed"]
        if assumed is None:  # format 1 shows that only in its command
            assumed = not any(x.startswith(("--control", "--compare")) for x in stored["command"])
        origin = Imported(
            source=own["imported"],
            by_boot=host.get("by_boot", False),
            own_driver=own["own_driver"],
            labels=own["exported_labels"],
            machines=own["machines"],
            control_assumed=assumed,
        )
    else:
        built = {key: own[key] for key in Built.model_fields}
        build = Unbuilt(**own["unbuilt"]) if own["unbuilt"] else Built(**built)
        others = {key: own[key] for key in ("seed", "driver", "estimated_round_seconds")}
        origin = Measured(host=host, build=build, **others)
    # As JSON, which tells a stored point from a typed one, whose names are held to stricter rules.
    return Spec.model_validate_json(json.dumps(stored | {"origin": origin.model_dump()}))


def read_status(text: str) -> Status:
    status = Status.model_validate_json(text)
    failure = status.failure
    if not failure or failure.public or not (quoting := _QUOTING.match(failure.message)):
        return status
    public = Failure(message="Cannot reach the host.")
    if quoting[2]:
        public = failure.changed(message=f"{quoting[2]}.")
    return status.changed(failure=failure.changed(public=public))
