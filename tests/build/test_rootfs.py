import pytest

from twinbench.build import rootfs
from twinbench.errors import BuildError


@pytest.mark.parametrize(
    ("has_terminal", "step"), [(False, "from a shell"), (True, "Install uidmap")]
)
def test_a_sudo_that_refuses_names_the_next_step(has_terminal, step, tmp_path, monkeypatch):
    (tmp_path / "sudo").symlink_to("/bin/false")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(rootfs.os, "geteuid", lambda: 1000)
    monkeypatch.setattr(rootfs.os, "isatty", lambda _: has_terminal)
    monkeypatch.setattr(rootfs, "_can_unshare", lambda: False)
    with pytest.raises(BuildError) as raised:
        rootfs.as_root(print)
    assert step in raised.value.hint
