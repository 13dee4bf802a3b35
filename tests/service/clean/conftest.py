"""`twinbench clean` on libvirt's test driver, in an empty home and cache."""

import contextlib
import json
import secrets

import libvirt
import pytest
from click.testing import CliRunner

from twinbench.cli.cleaning import clean as command
from twinbench.machines.libvirt import backend
from twinbench.machines.libvirt.domain_xml import NAMESPACE
from twinbench.machines.libvirt.volumes import Pool, pool_folder
from twinbench.service.clean import tidy

TAG = f"<metadata><t:guest xmlns:t='{NAMESPACE}' run='x'/></metadata>"


class Host:
    def __init__(self, connection, uri):
        self.connection, self.uri = connection, uri
        self.pool = Pool(connection, pool_folder(uri))

    def add_guest(self, name, tag=TAG):
        self.connection.createXML(
            f"<domain type='test'><name>{name}</name>{tag}<memory>1024</memory>"
            "<os><type>hvm</type></os></domain>"
        )

    def add_network(self, name, bridge=None):
        bridge = bridge or f"tb{secrets.token_hex(5)}"
        xml = f"<network><name>{name}</name><bridge name='{bridge}'/></network>"
        self.connection.networkCreateXML(xml)

    def add_volumes(self, *names):
        for name in names:
            self.pool.create_blank(name, 1 << 20)

    def add_lab(self, prefix):
        """Returns the names of its things."""
        guest, network, volume = (f"{prefix}{end}" for end in ("a1b2c3", "0", "a1b2c3.qcow2"))
        self.add_guest(guest), self.add_network(network), self.add_volumes(volume)
        return {guest, network, volume}

    def names(self):
        things = [*self.connection.listAllDomains(), *self.connection.listAllNetworks()]
        for pool in self.connection.listAllStoragePools():
            things += [pool, *pool.listAllVolumes()]
        return {thing.name() for thing in things}

    def invoke(self, *options):
        return CliRunner().invoke(command, ["--connect", self.uri, *options])

    def clean(self, *options):
        ended = self.invoke("--json", *options)
        assert ended.exit_code == 0, ended.exception
        return json.loads(ended.stdout)


@pytest.fixture
def host(tmp_path, monkeypatch):
    monkeypatch.setenv("TWINBENCH_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TWINBENCH_CACHE", str(tmp_path / "cache"))
    # An address of its own gives it a queue that no real run shares.
    monkeypatch.setattr(tidy, "HERE", f"qemu+ssh://{secrets.token_hex(8)}.invalid/system")
    monkeypatch.setattr(libvirt, "VIR_STORAGE_POOL_CREATE_WITH_BUILD", 0)  # not in this driver
    libvirt.registerErrorHandler(lambda *_: None, None)
    (tmp_path / "node.xml").write_text("<node/>")
    with contextlib.closing(libvirt.open(f"test://{tmp_path}/node.xml")) as connection:
        monkeypatch.setattr(backend, "connect", lambda _: contextlib.nullcontext(connection))
        yield Host(connection, "qemu:///session")
