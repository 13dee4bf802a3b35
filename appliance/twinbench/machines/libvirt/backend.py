"""A libvirt daemon as a back end, on this machine or another."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from twinbench.errors import HostError
from twinbench.host.placement import place_again
from twinbench.host.storage import describe_storage
from twinbench.machines.address import is_local
from twinbench.machines.libvirt.connection import connect, default_uri, explained, patience
from twinbench.machines.libvirt.cpu_check import check_cpu_features
from twinbench.machines.libvirt.fitting import disk_size, fit_plan
from twinbench.machines.libvirt.host_queue import list_places
from twinbench.machines.libvirt.lab import open_lab
from twinbench.machines.libvirt.obstacles import find_obstacle
from twinbench.machines.libvirt.resources import find_resources, find_uploads, run_of
from twinbench.machines.libvirt.survey import survey_host
from twinbench.machines.libvirt.uplink import examine_uplink
from twinbench.machines.libvirt.volumes import Pool, pool_folder
from twinbench.machines.metal.obstacles import refuse_on_appliance
from twinbench.machines.metal.rebooter import ApplianceRebooter
from twinbench.machines.protocols import Fit, Lab, LabRequest, Resource, Upload
from twinbench.machines.ssh.held import HeldMachine
from twinbench.machines.ssh.holding import hold_machines
from twinbench.model.host import HostSetup, Survey
from twinbench.plan.model import Plan
from twinbench.workloads.points import Point


class LibvirtBackend:
    rebooter = ApplianceRebooter()
    find_obstacle = staticmethod(find_obstacle)

    def __init__(self, uri: str | None) -> None:
        self.uri = uri or default_uri()
        self._driving: HeldMachine | None = None

    def survey(self, plan: Plan | None = None) -> Survey:
        with connect(self.uri) as connection:
            # Some distributions package it apart, and every guest's disks need it.
            hint = "Install that driver, and start its daemon."
            with explained("reach its storage driver", hint):
                connection.numOfStoragePools()
            survey = survey_host(connection, self.uri)
            if plan:
                check_cpu_features(connection, plan)
        return survey

    def fit(self, plan: Plan, points: Sequence[Point], survey: Survey) -> Fit:
        if survey.uplink and is_local(self.uri):
            survey = survey.changed(uplink=examine_uplink(survey.uplink))
        fit = fit_plan(plan, points, survey)
        if not is_local(self.uri):
            return fit
        refuse_on_appliance()
        storage = describe_storage(Path(pool_folder(self.uri))) if disk_size(points) else None
        return fit._replace(host=fit.host.changed(storage=storage))

    @contextlib.contextmanager
    def hold(self, request: LabRequest) -> Iterator[None]:
        with hold_machines(request) as held:
            self._driving = next(iter(held.values()), None)
            yield

    @contextlib.contextmanager
    def open_lab(self, request: LabRequest) -> Iterator[Lab]:
        host = request.spec.measured.host
        try:
            now = self._in_this_boot(host) if host.by_boot else host
            with open_lab(request, now, self._driving) as lab:
                yield lab
        except HostError as error:
            error.may_pass &= patience() > 0
            raise

    def list_queue(self) -> list[str]:
        with connect(self.uri) as connection:
            places = list_places(Pool(connection, pool_folder(self.uri)))
        return [run_of(name) or name for _, name in places]

    @contextlib.contextmanager
    def list_stored(self) -> Iterator[tuple[list[Resource], list[Upload]]]:
        with connect(self.uri) as connection:
            pool = Pool(connection, pool_folder(self.uri))
            yield find_resources(connection, pool), list(find_uploads(pool))

    def _in_this_boot(self, host: HostSetup) -> HostSetup:
        """With the Xen that is up now, and the CPUs that this boot's settings left or isolated."""
        now = self.survey()
        return host.changed(xen=now.xen, placement=place_again(host.placement, now))
