"""How a container's first process starts its command."""

import os
import subprocess

import pytest

from twinbench import paths
from twinbench.agent.container_root import find_inside, find_user
from twinbench.agent.system import RequestError


@pytest.mark.parametrize(
    ("form", "command", "printed"),
    [
        ("words", 'exec "$@"', "a b\n"),
        ("words", 'WORD=1 exec "$@" c=d', "a b c=d\n"),
        ("words", "WORD='x y' printenv WORD", "x y\n"),
        ("words", 'echo "$TB_SIZE"', "4\n"),
        ("words", "umask", "0022\n"),
        ("script", 'cd /; "$@" "$PWD"', "a b /\n"),
    ],
)
def test_a_command_sees_the_entry_point_and_its_variables(form, command, printed):
    words = ["sh", paths.DATA / "boot/in-container", "service", form, command, "echo", "a b"]
    env = {"PATH": os.defpath, "TWINBENCH_START": "/", "TB_SIZE": "4"}
    assert subprocess.check_output(words, env=env, text=True, umask=0o22) == printed


def test_the_image_s_links_and_users_are_its_own(tmp_path):
    (tmp_path / "store").mkdir()
    (tmp_path / "etc").symlink_to("/../store")
    (tmp_path / "store/passwd").write_text("web:x:12:34::/srv:/bin/sh\n")
    (tmp_path / "store/group").write_text("logs:x:56:db,web\n")
    assert find_inside(tmp_path, "/etc/hosts") == tmp_path / "store/hosts"
    assert find_user(tmp_path, "web") == find_user(tmp_path, "12") == (12, [34, 56], "/srv")
    assert find_user(tmp_path, "99:logs") == (99, [56], "/")
    with pytest.raises(RequestError, match="lack its user, db"):
        find_user(tmp_path, "db")
