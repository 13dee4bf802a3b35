import os
import random

import pytest

from tests.support.remote_hosts import USER
from twinbench.errors import HostError
from twinbench.machines.libvirt.connection import connect
from twinbench.machines.libvirt.volumes import Pool, pool_folder

CONTENT = random.Random(1).randbytes(8 << 20)


@pytest.fixture
def upload(tmp_path):
    """Returns how many bytes were sent."""
    (tmp_path / "disk").write_bytes(CONTENT)

    def upload(uri, name, meanwhile=lambda: None):
        sent = [0]

        def on_sent(count, _size):
            sent.append(count)
            meanwhile()

        with connect(uri) as connection:
            Pool(connection, pool_folder(uri)).upload(tmp_path / "disk", name, on_sent)
        return sent[-1]

    return upload


def test_a_file_is_uploaded_once(north, upload):
    assert [upload(north.uri, "once"), upload(north.uri, "once")] == [len(CONTENT), 0]
    assert (north.pool / "once").read_bytes() == CONTENT


def test_an_ordinary_users_session_keeps_its_disks_under_that_users_name(north, upload):
    upload(f"qemu+ssh://{USER}@{north.name}/session", "mine")
    assert (north.folder / f"var-tmp/twinbench-{USER}/mine").read_bytes() == CONTENT


@pytest.mark.parametrize("daemon", ["system", "session"])
def test_no_other_user_can_read_a_volume_even_in_a_folder_that_was_open(north, upload, daemon):
    session = f"qemu+ssh://{USER}@{north.name}/session", north.folder / f"var-tmp/twinbench-{USER}"
    uri, folder = session if daemon == "session" else (north.uri, north.pool)
    with connect(uri):  # a session's daemon ends when nobody uses it
        upload(uri, "first")
        folder.chmod(0o711)
        upload(uri, "private")
    assert (folder.stat().st_mode & 0o777, (folder / "private").stat().st_mode & 0o777) == (
        0o700,
        0o600,
    )


@pytest.mark.parametrize("mode", [0o777, 0o700])
def test_a_folder_that_another_user_made_first_is_refused(south, upload, mode):
    folder = south.folder / f"var-tmp/twinbench-{USER}"
    folder.mkdir()
    folder.chmod(mode)
    os.chown(folder, 61235, 61235)
    try:
        with pytest.raises(HostError) as raised:
            upload(f"qemu+ssh://{USER}@{south.name}/session", "mine")
        assert "If someone else made it" in raised.value.hint
    finally:
        folder.rmdir()  # which also shows that nothing went into it


def test_an_upload_that_a_power_cut_ends_is_made_anew_and_whole_ones_stay(north, upload):
    upload(north.uri, "before")
    with pytest.raises(HostError, match="was lost"):
        upload(north.uri, "cut", meanwhile=north.cut_power)
    north.start()
    assert [upload(north.uri, "cut"), upload(north.uri, "before")] == [len(CONTENT), 0]
    assert (north.pool / "cut").read_bytes() == CONTENT
