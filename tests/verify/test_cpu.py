import pytest

from tests.support.observations import guest, told, xen_guest
from twinbench.verify.arms import verify_arm


@pytest.mark.parametrize(
    ("feature", "flag"),
    [
        ("pcid", "pcid"),
        ("spec-ctrl", "ibrs"),
        ("sse4.2", "sse4_2"),
        ("md-clear", "md_clear"),
        ("amd-ssbd", "ssbd"),
        ("avx512vnni", "avx512_vnni"),
    ],
)
def test_features_are_checked_by_their_flags(feature, flag):
    add, mask = {"cpu": {"add": [feature]}}, {"cpu": {"mask": [feature]}}
    assert f"cpu.add={feature}" in verify_arm(*guest(asked=add, flags=[flag])).checked
    assert f"cpu.mask={feature}" in verify_arm(*guest(asked=mask)).checked
    assert f"lack {flag}" in told(verify_arm(*guest(asked=add)).problems)
    assert f"hold {flag}" in told(verify_arm(*guest(asked=mask, flags=[flag])).problems)


def test_a_model_and_features_without_a_flag_are_unchecked():
    cpu = {"model": "Haswell", "add": ["rdctl-no"], "mask": ["mds-no"]}
    result = verify_arm(*guest(asked={"cpu": cpu}))
    assert result.unchecked == ("cpu.model=Haswell", "cpu.add=rdctl-no", "cpu.mask=mds-no")


def test_a_flag_with_several_sources_names_them():
    result = verify_arm(*guest(asked={"cpu": {"mask": ["ssbd"]}}, flags=["ssbd"]))
    assert "amd-ssbd and virt-ssbd" in told(result.problems)


def test_a_feature_that_xen_or_the_command_line_hides_is_not_missed():
    asked = {"cpu": {"add": ["pcid"]}}
    assert verify_arm(*xen_guest(asked=asked)).unchecked == ("cpu.add=pcid",)
    assert verify_arm(*guest("nopcid", asked=asked, log="nopcid: PCID feature disabled")).verified
