"""Every string of an arm, from the plan's text to the XML: refused, or data that stays data."""

from xml.etree import ElementTree

import pytest
import tomlkit

from twinbench.errors import PlanError
from twinbench.machines.libvirt.domain_xml import domain_xml
from twinbench.plan.arms import ArmTable
from twinbench.plan.reader import read_plan

TEXTS = [
    "</cmdline><init>/bin/sh</init><cmdline>",
    "a'/><disk a='&lt;",
    'a""/>]]><!-- &x; <?a',
    "a,file=/etc/shadow -drive b",
    "a\nb\x00\x1b",
]
KINDS = {
    "kvm": {"virt": "kvm"},
    "nested": {"virt": "xen-hvm", "bench": {"nested": True}},
    "xen": {"virt": "xen-pv", "bench": {"accelerator": "xen"}},
}
# These choose files, which reach libvirt under the digest of their content.
PATHS = {"kernel", "image"}


def arms_with(text):
    yield {text: {}}
    for value in ({"model": text}, {"add": text}, {"mask": text}):
        yield {"b": {"cpu": value}}
    yield from ({"b": {"env": env}} for env in ({text: "a"}, {"A": text}))
    yield from ({"b": {key: text}} for key in ArmTable.model_fields if key not in PATHS)


def without_command_line(machine):
    """Nor the names and addresses that are drawn afresh for each boot."""
    tree = ElementTree.fromstring(domain_xml(machine))
    return [
        (node.tag, node.attrib, node.text)
        for node in tree.iter()
        if node.tag not in ("cmdline", "name")
        and not node.get("file", node.get("address", "")).startswith(("/pool/tb-", "127."))
    ]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("text", TEXTS)
def test_only_the_text_of_the_command_line_can_change(started, kind, text):
    plain, accepted = without_command_line(started(**KINDS[kind])[1]), set()
    for arms in arms_with(text):
        document = {"workloads": ["x"], "arms": {"a": {}} | arms}
        try:
            arm = read_plan(tomlkit.dumps(document), "my.toml").arms[1]
        except PlanError:
            continue
        fields = {key: getattr(arm, key) for key in arm.model_fields_set}
        assert without_command_line(started(**fields | KINDS[kind])[1]) == plain
        accepted |= fields.keys()
    assert ("cmdline" in accepted) == text.isprintable()
