"""A git tree whose Makefile answers to a kernel's targets. Its image holds its file `cost`."""

import subprocess

from twinbench.build import commits

_MAKEFILE = """
defconfig kvm_guest.config olddefconfig:
\tmkdir -p $(O) && touch $(O)/.config
bzImage:
\t@if grep -q broken cost; then echo "cost: error: broken"; exit 1; fi
\tmkdir -p $(O)/arch/x86/boot && cp cost $(O)/arch/x86/boot/bzImage
"""


def git(tree, *words):
    identity = "-c", "user.name=test", "-c", "user.email=test@example.org"
    command = ["git", "-C", tree, *identity, *words]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def use_toy_tools(monkeypatch):
    monkeypatch.setattr(commits, "_TOOLS", ("git", "make"))


def make_tree(tree):
    tree.mkdir()
    git(tree, "init", "--initial-branch=main")
    (tree / "Makefile").write_text(_MAKEFILE)
    (tree / "Kbuild").touch()
    return tree


def commit_all(tree, title, **files):
    for name, text in files.items():
        (tree / name).write_text(text)
    git(tree, "add", "--all")
    git(tree, "commit", "--allow-empty", "--message", title)
    return git(tree, "rev-parse", "HEAD")
