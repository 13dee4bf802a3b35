"""How long servers take to start with what the image's build prepared for them, and without."""

import dataclasses
import time

from tests.bench.figure import Figure
from twinbench.build.definition import find_definition
from twinbench.build.image import find_image
from twinbench.execution.servers import Servers
from twinbench.machines.protocols import Lab
from twinbench.machines.replies import run_command
from twinbench.model.requests import RunOptions
from twinbench.planning.proposal import propose
from twinbench.service.building import build_guest
from twinbench.service.plans import plan_for_cmdlines
from twinbench.service.probing import open_lone_machine

SHARE = "/opt/twinbench/share"
PREPARED = {
    "varnish": ("its compiled VCL", f"rm {SHARE}/varnish/*"),
    "api-gateway": ("its class archive", f"rm {SHARE}/api-gateway/*.jsa"),
}


def measure(_work):
    proposal = propose(plan_for_cmdlines("", "", list(PREPARED)), RunOptions(scale="smoke"), None)
    if find_image(full := find_definition("full")):  # which spares a build
        proposal = dataclasses.replace(proposal, image=full)
    build_guest(proposal.image, lambda update: print(update.step))
    arm = proposal.plan.arms[0]
    with open_lone_machine(proposal, arm.name, lambda *_: None, lambda: None) as guest:
        guest.start()
        guest.finish_boot()
        addresses = {arm.name: ("127.0.0.1", "198.18.0.1")}
        lab = Lab({arm.name: guest}, None, addresses, "/var/tmp", "/var/tmp")
        services = Servers(proposal.specify("", ()), lab)
        for point in proposal.points:
            what, remove = PREPARED[point.workload]
            if point.workload == "api-gateway":  # its back end is the same JVM, and needs no other
                alone = point.definition.changed(server=point.definition.backend)
                point = point.changed(definition=alone)
            _, prepared = time_start(services, point), time_start(services, point)
            guest.set_paused(False)
            assert not run_command(guest.agent, remove, folder=".", env={}, timeout=60).status
            bare = time_start(services, point)
            measured = f"{prepared:.1f} s with {what}, {bare:.1f} s without"
            yield Figure(f"Starting {point.workload}", measured, "sooner", prepared < bare)


def time_start(services, point):
    started = time.monotonic()
    if problems := services.switch_to(point):
        raise SystemExit(f"{point.workload}: {problems}")
    seconds = time.monotonic() - started
    services.stop()
    return seconds
