import pytest

from tests.support.toy_kernel import commit_all, git, make_tree, use_toy_tools
from twinbench.build.commits import list_commits
from twinbench.errors import InputError


@pytest.fixture
def tree(tmp_path, monkeypatch):
    """A branch leaves `old`, before the good commit, and is merged after it."""
    use_toy_tools(monkeypatch)
    tree = make_tree(tmp_path / "linux")
    commit_all(tree, "old")
    git(tree, "branch", "side")
    commit_all(tree, "good")
    git(tree, "tag", "--annotate", "--message", "v1", "v1")
    commit_all(tree, "main")
    git(tree, "checkout", "side")
    commit_all(tree, "side")
    git(tree, "checkout", "main")
    git(tree, "merge", "--message", "merge", "side")
    return tree


def test_commits_come_after_their_parents_with_those_that_branches_start_from(tree):
    found, good = list_commits(tree, "v1", "main")
    parents = {each.title: [found[at].title for at in each.parents] for each in found}
    assert parents == {
        "old": [],
        "good": [],
        "main": ["good"],
        "side": ["old"],
        "merge": ["main", "side"],
    }
    assert (found[good].title, found[-1].title) == ("good", "merge")
    assert all(at < own for own, each in enumerate(found) for at in each.parents)


@pytest.mark.parametrize(
    ("good", "bad", "message"),
    [
        ("main", "v1", "not an ancestor"),
        ("main", "main", "not an ancestor"),
        ("v1", "side", "not an ancestor"),
        ("--all", "main", "has no commit --all"),
    ],
)
def test_ends_that_span_nothing_are_refused(tree, good, bad, message):
    with pytest.raises(InputError, match=message):
        list_commits(tree, good, bad)
