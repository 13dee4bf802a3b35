import contextlib

import libvirt
import pytest

from tests.support.watching import wait_until
from twinbench.machines.libvirt import connection
from twinbench.machines.libvirt import domain_events as fate

GUEST = "<domain type='test'><name>x</name><memory>1024</memory><os><type>hvm</type></os></domain>"


@pytest.fixture
def watched(tmp_path):
    """A running guest of libvirt's test driver, and its fate."""
    connection._start_event_loop()
    (tmp_path / "node.xml").write_text("<node/>")
    with contextlib.closing(libvirt.open(f"test://{tmp_path}/node.xml")) as driver:
        domain = driver.createXML(GUEST)
        with contextlib.closing(fate.DomainEvents(driver, domain, lambda: None)) as its_fate:
            yield domain, its_fate


def test_a_guest_is_excused_only_once_someone_else_pauses_or_destroys_it(watched):
    domain, its_fate = watched
    assert its_fate.find(should_run=True) is None
    domain.suspend()
    assert its_fate.find(should_run=False) is None
    assert its_fate.find(should_run=True) == ("destroyed", "was paused from outside")
    domain.destroy()
    assert its_fate.find(should_run=True) == ("destroyed", "was destroyed from outside")


def test_a_guest_that_keeps_libvirt_waiting_is_destroyed_and_counts_as_hung(watched, monkeypatch):
    monkeypatch.setattr(fate, "_STUCK_SECONDS", 0.01)
    domain, its_fate = watched
    with its_fate.within_reason():
        wait_until(lambda: not domain.connect().listAllDomains())
    assert its_fate.find(should_run=True)[0] == "hung"
