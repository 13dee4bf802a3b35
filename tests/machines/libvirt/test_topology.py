import os
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from twinbench.host import facts
from twinbench.machines.libvirt.topology import read_cores, read_nodes
from twinbench.model.placement import Core

GIB = 1 << 30
CAPABILITIES = ElementTree.fromstring("""<capabilities><host><topology><cells>
  <cell id="0"><memory unit="KiB">16777216</memory>
    <pages unit="KiB" size="4">3145728</pages><pages unit="KiB" size="2048">2048</pages>
    <cpus><cpu id="0" siblings="0,4"/><cpu id="1" siblings="1,5"/>
      <cpu id="4" siblings="0,4"/><cpu id="5" siblings="1,5"/></cpus></cell>
  <cell id="2"><memory unit="KiB">8388608</memory>
    <cpus><cpu id="2" siblings="2,6"/><cpu id="3"/><cpu id="6" siblings="2,6"/></cpus></cell>
  </cells></topology>
  <cache><bank level="2" cpus="0-6"/><bank level="3" cpus="0-1,4-5"/><bank level="3" cpus="2,6"/>
  </cache></host></capabilities>""")


def test_cores_have_their_threads_node_and_cache_and_an_offline_cpu_is_none():
    assert read_cores(CAPABILITIES, False, 0) == (
        Core((0, 4), 0, False, 0),
        Core((1, 5), 0, False, 0),
        Core((2, 6), 2, False, 1),
    )


@pytest.mark.parametrize(("allowed", "found"), [({0, 4}, {0, 1, 2, 4, 5, 6}), ({0, 2}, {0, 2})])
def test_isolated_cpus_are_used_unless_the_operator_confined_us(monkeypatch, allowed, found):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: allowed)
    monkeypatch.setattr(facts, "online_cpus", lambda: {0, 1, 2, 4, 5, 6})
    monkeypatch.setattr(facts, "isolated_cpus", lambda: {1, 2, 5, 6})
    assert {cpu for core in read_cores(CAPABILITIES, True, 0) for cpu in core.cpus} == found


def test_a_node_has_its_free_memory_a_share_of_the_page_cache_and_its_free_huge_pages():
    connection = SimpleNamespace(
        getCellsFreeMemory=lambda node, _: [{0: 4 * GIB, 2: 6 * GIB}[node]],
        getFreePages=lambda sizes, node, _: {node: {sizes[0]: 7}},
    )
    first, second = read_nodes(connection, CAPABILITIES, 15 * GIB)
    assert (first.free_memory, first.free_pages) == (8 * GIB, {2 << 20: 7})
    assert (second.number, second.free_memory) == (2, 7 * GIB)
