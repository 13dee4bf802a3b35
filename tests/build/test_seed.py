import io
import json

import pycdlib
import pytest

from twinbench.build.seed import write_seed
from twinbench.process import run_program

CONFIG = {"write_files": [{"path": "/run/x", "content": "a: 'b'\n# \"é\"\n"}], "locale": False}


@pytest.fixture
def seed(tmp_path):
    write_seed(tmp_path / "seed.iso", "one", CONFIG)
    return tmp_path / "seed.iso"


def test_a_seed_has_the_label_that_cloud_init_looks_for(seed):
    assert run_program(["blkid", "-p", "-o", "value", "-s", "LABEL", seed]) == "cidata\n"


@pytest.mark.parametrize("names", ["rr_path", "joliet_path"])
def test_its_files_read_back_under_either_kind_of_long_name(seed, names):
    iso = pycdlib.PyCdlib()
    iso.open_fp(io.BytesIO(seed.read_bytes()))

    def read(name):
        iso.get_file_from_iso_fp(content := io.BytesIO(), **{names: f"/{name}"})
        return content.getvalue().decode()

    header, body = read("user-data").split("\n", 1)
    assert (header, json.loads(body)) == ("#cloud-config", CONFIG)
    assert json.loads(read("meta-data")) == {"instance-id": "one"}
    assert json.loads(read("network-config")) == {"config": "disabled"}
