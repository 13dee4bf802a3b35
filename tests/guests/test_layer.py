"""A workload's packages, in a real guest."""

import pytest

from twinbench.build.definition import find_definition, with_packages
from twinbench.build.image import build_image
from twinbench.errors import BuildError

pytestmark = [pytest.mark.guests, pytest.mark.slow, pytest.mark.timeout(600)]

# memcached's script makes its user, gawk's takes `awk` over, and jq brings libraries.
PLAN = """
arms.a.cmdline = "pti=off"
arms.b.cmdline = "pti=on"
[[workloads]]
name = "tools"
packages = ["gawk", "jq", "memcached"]
run = 'id memcache && awk --version | grep -q GNU && dpkg --verify jq && jq -nr \\"time=2\\"'
metrics = [{ name = "time" }]
trials = 2
"""


def layer(*packages):
    return build_image(with_packages(find_definition("base"), packages), lambda _: None)


def test_packages_are_installed_with_their_scripts_in_a_thin_disk(twinbench):
    result = twinbench.run(PLAN)
    assert result["results"][0]["arm_value"] == 2
    assert {"gawk", "jq", "memcached"} <= result["software"]["a"].keys()
    assert layer("gawk", "jq", "memcached").disk.stat().st_size < 100 << 20


def test_a_package_that_debian_lacks_is_named():
    with pytest.raises(BuildError, match="Unable to locate package no-such-thing") as raised:
        layer("no-such-thing")
    assert "Correct the name" in raised.value.hint
