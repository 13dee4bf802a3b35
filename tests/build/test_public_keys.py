import pytest

from tests.appliance.machine import make_key
from twinbench.build.public_keys import read_public_keys
from twinbench.errors import InputError
from twinbench.process import run_program
from twinbench.service.building import export_machine


@pytest.fixture
def key(tmp_path):
    return make_key(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_keys_read_the_same_however_they_were_saved(tmp_path, key, encoding):
    (tmp_path / "keys").write_bytes(f"# ours\r\n\r\n {key} Zoë \r\n{key}".encode(encoding))
    assert read_public_keys(tmp_path / "keys") == [f"{key} Zoë", key]


def test_puttys_format_is_read(tmp_path, key):
    (tmp_path / "putty").write_text(run_program(["ssh-keygen", "-e", "-f", tmp_path / "key.pub"]))
    assert read_public_keys(tmp_path / "putty") == [key]


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("key", "a private key"),
        ("cut", "Line 1 of"),
        ("empty", "no key"),
        ("gone", "cannot be read"),
    ],
)
def test_anything_else_is_refused(tmp_path, key, name, said):
    (tmp_path / "cut").write_text(f"{key[:40]}\n{key[40:]}")
    (tmp_path / "empty").touch()
    with pytest.raises(InputError, match=said):
        read_public_keys(tmp_path / name)


def test_an_export_replaces_no_file(tmp_path, key):
    (tmp_path / "disk").write_text("a machine's")
    with pytest.raises(InputError, match="exists"):
        export_machine("raw", tmp_path / "key.pub", tmp_path / "disk", print, False)
    assert (tmp_path / "disk").read_text() == "a machine's"
