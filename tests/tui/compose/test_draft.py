from twinbench.plan.reader import read_plan
from twinbench.service.plans import open_plan
from twinbench_tui.compose.draft import Draft


def draft_of(name, arm):
    draft = Draft(name, open_plan(name).text)
    return draft, next(part for part in draft.parts() if part.name == arm)


def read(draft):
    return read_plan(draft.text(), draft.name)


def test_published_figures_follow_a_renamed_arm():
    draft, part = draft_of("log-pcid", "pcid")
    draft.rename(part.table, "with")
    assert read(draft).study.figures[-1].against.arm == "on/with"


def test_published_figures_go_with_a_removed_arm():
    draft, part = draft_of("api-gateway", "upgraded")
    draft.remove(part)
    assert {figure.compare.arm for figure in read(draft).study.figures} == {"patched"}


def test_an_arm_that_joins_arms_with_levels_gets_some():
    draft, part = draft_of("log-virtualization", "hvm-on")
    draft.add_arm(part)
    assert read(draft).arms[-1].levels == {"patch": "arm-7", "virt": "hvm"}
