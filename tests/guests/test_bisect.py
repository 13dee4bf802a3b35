"""A slowdown in one of 16 commits of a real kernel: Debian's linux-source, made small."""

import subprocess
from pathlib import Path

import pytest

from tests.support.toy_kernel import commit_all, git

pytestmark = [pytest.mark.guests, pytest.mark.slow, pytest.mark.timeout(3600)]

BROKEN, CULPRIT = 8, 11
UNUSED = (
    "drivers/gpu",
    "drivers/net/ethernet",
    "drivers/net/wireless",
    "drivers/media",
    "drivers/staging",
    "sound",
    "Documentation",
)
CALL = "SYSCALL_DEFINE0(getppid)\n{\n\tint pid;\n"
WORK = """static noinline void planted_work(void)
{
\tvolatile int step;

\tfor (step = 0; step < 200; step++)
\t\t;
}

"""


def make_linux(tree):
    """Returns its commits, of which the first is the good one."""
    [archive, *_] = Path("/usr/src").glob("linux-source-*.tar.xz")
    tree.mkdir()
    unused = [
        f"--exclude=linux-source-*/{folder}/*.{kind}"
        for folder in UNUSED
        for kind in ("c", "h", "rst", "yaml")
    ]
    subprocess.run(["tar", "-xf", archive, "-C", tree, "--strip-components=1", *unused], check=True)
    git(tree, "init")
    git(tree, "add", "--force", "--all")
    commits, source = [commit_all(tree, "Linux")], (tree / "kernel/sys.c").read_text()
    assert CALL in source
    for number in range(1, 17):
        source += f"/* Change {number} */\n"
        if number == CULPRIT:
            source = source.replace(CALL, f"{WORK}{CALL}\n\tplanted_work();")
        text = source + "#error it is mended in the next\n" * (number == BROKEN)
        commits.append(commit_all(tree, f"Change {number}", **{"kernel/sys.c": text}))
    return commits


def test_the_commit_is_found_and_its_function_heads_the_profile(twinbench, tmp_path):
    commits = make_linux(tree := tmp_path / "linux")
    options = Path(__file__).with_name("small-kernel.config")
    configure = ["make", "-C", tree, f"O={tmp_path / 'config'}", f"KCONFIG_ALLCONFIG={options}"]
    subprocess.run([*configure, "allnoconfig"], check=True)
    asked = "--git", tree, commits[0], commits[-1], "--config", tmp_path / "config/.config"
    found = twinbench.json("bisect", *asked, "-w", "syscall", "--scale", "smoke")["bisect"]
    assert found["commit"] == commits[CULPRIT]
    assert list(found["skipped"]) == [commits[BROKEN][:12]]
    [why] = twinbench.json("explain", found["steps"][-1]["run"], "-w", "syscall")["why"]
    assert why["functions"][0]["name"] == "planted_work"
