"""Which link each arm gets, and what libvirt is told of it."""

import contextlib
import subprocess
from dataclasses import replace
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from twinbench.errors import HostError
from twinbench.machines.libvirt import lab, links, switch_check
from twinbench.machines.libvirt.domain_xml import domain_xml

SCHEMA = "/usr/share/libvirt/schemas/domain.rng"
ON_OVS = """<interface type="bridge">
      <mac address="52:54:00:74:00:02" />
      <source bridge="tb0123456789" />
      <virtualport type="openvswitch" />
      <target dev="tb01234567a" />
"""
ON_BRIDGE = """<interface type="network">
      <mac address="52:54:00:74:00:02" />
      <source network="tb-link" />
      <target dev="tb01234567a" />
"""
VIRTIO = """\
      <model type="virtio" />
      <driver queues="2" />
      <rom enabled="no" />
"""


@pytest.fixture(autouse=True)
def without_open_vswitch(monkeypatch):
    monkeypatch.setattr(links, "create_bridge", lambda *_: None)
    monkeypatch.setattr(links, "remove_bridge", lambda _: None)


@pytest.mark.parametrize(("switch", "start"), [("ovs", ON_OVS), ("bridge", ON_BRIDGE)])
@pytest.mark.parametrize(("virt", "rest"), [("kvm", VIRTIO), ("xen-pvh", "")])
def test_the_cards_xml_is_valid_and_differs_only_in_the_switch(
    started, test_driver, monkeypatch, switch, start, virt, rest
):
    monkeypatch.setattr(links, "_name_bridge", lambda: "tb0123456789")
    bench = {"link": "bridge", "accelerator": virt[:3]}
    with links.switch_link(test_driver, "tb-link", 0, switch) as link:
        text = domain_xml(replace(started(bench, virt=virt)[1], cards=(link.arm,)))
    assert f"{start}{rest}    </interface>" in text
    command = ["xmllint", "--noout", "--relaxng", SCHEMA, "-"]
    checked = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    assert checked.returncode == 0, checked.stderr


def test_a_run_without_a_switch_leaves_its_taps_to_libvirt(started):
    card = ElementTree.fromstring(domain_xml(started({"link": "bridge"})[1])).find(".//interface")
    assert (card.find("target"), card.find("virtualport")) == (None, None)


def test_the_driver_joins_each_arm_on_that_arms_own_switch(started, test_driver):
    guest, _ = started({"link": "bridge"})
    arms = (guest.arm, guest.arm.changed(name="b", switch="ovs"))
    context = replace(guest.context, connection=test_driver, arms=arms)
    spec = SimpleNamespace(
        plan=SimpleNamespace(arms=arms), measured=SimpleNamespace(driver=guest.arm), points=()
    )
    with contextlib.ExitStack() as stack:
        made = lab._link_to_guest(context, spec, stack, 0, 1)
    own, driver = [x.allocation.cards[0] for x in made.arms.values()], made.driver.allocation.cards
    assert [card.on_ovs for card in own] == [False, True]
    assert [(x.bridge, x.on_ovs) for x in own] == [(x.bridge, x.on_ovs) for x in driver]
    assert len({card.tap for card in (*own, *driver)}) == 4


def test_a_guest_whose_tap_is_not_on_its_bridge_fails_its_boot(
    started, test_driver, tmp_path, monkeypatch
):
    monkeypatch.setattr(switch_check, "DEVICES", tmp_path)
    guest, _ = started({"link": "bridge"})
    monkeypatch.setattr(guest.agent, "wait_for_greeting", lambda _: None)
    with links.switch_link(test_driver, "tb-link", 0, "bridge") as link:
        guest.allocation = guest.allocation._replace(cards=(link.arm,))
        with pytest.raises(HostError, match=f"{link.arm.tap} is no port"):
            guest.finish_boot()
