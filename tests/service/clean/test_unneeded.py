import pytest

from tests.support.cache import booting_from, cache_image, cache_kernel
from tests.support.runs import MadeUpRun
from twinbench import paths
from twinbench.build.boot_files import BootFiles
from twinbench.machines.libvirt.context import LabContext
from twinbench.machines.local_queue import take_turn
from twinbench.service.clean import tidy

STATES = {"1": "stopped", "2": "finished", "3": None}  # by the digit of its image and kernel


@pytest.fixture
def remaining(host, monkeypatch):
    """Gives the digits whose image, kernel and uploads are all there; no other has any."""
    things = {}

    def upload(_source, name, *_, **__):
        host.add_volumes(name, f"{name}.whole")
        return name

    monkeypatch.setattr(host.pool, "upload", upload)
    for digit, state in STATES.items():
        image, kernel = cache_image(digit), cache_kernel(digit)
        files = BootFiles(image, None, {"default": kernel}, {})
        context = LabContext(None, host.pool, None, "", "", (), files, None)
        volumes = context.image_file("disk.qcow2"), context.kernel_file(None, "bzImage")
        things[digit] = (image.folder, kernel), volumes
        if state:
            path = paths.home() / "runs" / f"{digit * 8}.db"
            with MadeUpRun(path, build=booting_from(image, kernel)) as run:
                run.end(state)

    def remaining():
        names, found = host.pool.names(), ""
        for digit, (folders, volumes) in things.items():
            [there] = {each.exists() for each in folders} | {each in names for each in volumes}
            found += digit * there
        assert len(names) == 4 * len(found)
        return found

    return remaining


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        (["--remove"], "123"),
        (["--finished"], "123"),
        (["--remove", "--images"], "12"),
        (["--remove", "--finished"], "1"),
    ],
)
def test_images_go_only_on_request_and_never_from_under_a_run(host, remaining, options, kept):
    runs = {path: path.read_bytes() for path in paths.home().glob("runs/*.db")}
    host.clean(*options)
    assert remaining() == kept
    assert {path: path.read_bytes() for path in runs} == runs


def test_all_stay_while_any_run_has_the_host(host, remaining):
    with take_turn(tidy.HERE, "build", None):
        assert "a run is live" in host.clean("--remove", "--finished")["kept"][0]
    assert remaining() == "123"


def test_all_stay_if_a_run_cannot_be_read(host, remaining):
    (paths.home() / "runs" / "11111111.db").write_text("damaged " * 100)
    assert "11111111.db" in host.clean("--remove", "--finished")["kept"][0]
    assert remaining() == "123"
