import contextlib
import time

import libvirt
import pytest

from tests.support.watching import wait_until
from twinbench.machines.libvirt import connection, domain_events

GUEST = "<domain type='test'><name>x</name><memory>1024</memory><os><type>hvm</type></os></domain>"


@pytest.fixture
def watched(tmp_path, monkeypatch):
    """A running guest of libvirt's test driver, and its events."""
    monkeypatch.setattr(domain_events, "_LOOK_SECONDS", 0.01)
    connection._start_event_loop()
    (tmp_path / "node.xml").write_text("<node/>")
    with contextlib.closing(libvirt.open(f"test://{tmp_path}/node.xml")) as driver:
        domain = driver.createXML(GUEST)
        with contextlib.closing(domain_events.DomainEvents(driver, domain, lambda: None)) as events:
            yield domain, events


def test_a_guest_is_excused_only_once_someone_else_pauses_or_destroys_it(watched):
    domain, events = watched
    assert events.find(should_run=True) is None
    domain.suspend()
    assert events.find(should_run=False) is None
    assert events.find(should_run=True) == ("destroyed", "was paused from outside")
    domain.destroy()
    assert events.find(should_run=True) == ("destroyed", "was destroyed from outside")


def test_a_guest_that_keeps_libvirt_waiting_is_destroyed_and_counts_as_hung(watched, monkeypatch):
    monkeypatch.setattr(domain_events, "_STUCK_SECONDS", 0.01)
    domain, events = watched
    with events.within_reason():
        wait_until(lambda: not domain.connect().listAllDomains())
    assert events.find(should_run=True)[0] == "hung"


def test_a_guest_that_obeyed_in_time_is_left_alone(watched, monkeypatch):
    monkeypatch.setattr(domain_events, "_STUCK_SECONDS", 0.3)
    domain, events = watched
    with events.within_reason():
        pass
    time.sleep(0.5)
    assert domain.isActive()
