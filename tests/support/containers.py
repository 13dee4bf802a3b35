"""OCI images made from a few files, as archives or from a registry on the loopback."""

import contextlib
import gzip
import hashlib
import io
import json
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from twinbench.build.definition import find_definition
from twinbench.build.image import find_image

_TYPE = "application/vnd.oci.image"
AS_ITS_USER = """
[[workloads]]
name = "who"
container = "oci-archive:site.tar"
run = 'echo "user=$(busybox id -u)"'
metrics = [{name = "user", better = "lower"}]
trials = 2
warmup = 0
"""


def member(name, content=b"", **fields):
    """A name that ends in a slash is a folder's."""
    info = tarfile.TarInfo(name)
    info.size, info.mode = len(content), 0o755
    if name.endswith("/"):
        info.type = tarfile.DIRTYPE
    for field, value in fields.items():
        setattr(info, field, value)
    return info, content


def symlink(name, target):
    return member(name, type=tarfile.SYMTYPE, linkname=target)


def hard_link(name, target):
    return member(name, type=tarfile.LNKTYPE, linkname=target)


def pack(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for info, content in members:
            archive.addfile(info, io.BytesIO(content))
    return packed.getvalue()


def digest_of(content):
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


class OciImage:
    def __init__(self, *layers, architecture="amd64", **config):
        self.blobs, tars = {}, list(map(pack, layers))
        rootfs = {"type": "layers", "diff_ids": list(map(digest_of, tars))}
        whole = {"architecture": architecture, "os": "linux", "config": config, "rootfs": rootfs}
        manifest = {
            "schemaVersion": 2,
            "mediaType": f"{_TYPE}.manifest.v1+json",
            "config": self._add("config.v1+json", json.dumps(whole).encode()),
            "layers": [self._add("layer.v1.tar+gzip", gzip.compress(x, 1, mtime=0)) for x in tars],
        }
        self._entry = self._add("manifest.v1+json", json.dumps(manifest).encode())
        self.digest = self._entry["digest"]

    def _add(self, kind, content):
        self.blobs[digest_of(content)] = content
        return {"mediaType": f"{_TYPE}.{kind}", "digest": digest_of(content), "size": len(content)}

    def save(self, file):
        files = {f"blobs/{name.replace(':', '/')}": blob for name, blob in self.blobs.items()}
        files["index.json"] = json.dumps({"schemaVersion": 2, "manifests": [self._entry]}).encode()
        files["oci-layout"] = b'{"imageLayoutVersion": "1.0.0"}'
        file.write_bytes(pack(member(*each) for each in files.items()))
        return f"oci-archive:{file}"


@contextlib.contextmanager
def registry(tags):
    """Yields its address. `tags` may change meanwhile, and an image that lost its tag stays."""
    blobs = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            for image in tags.values():
                blobs.update(image.blobs)
            name = self.path.rpartition("/")[2]
            content = blobs.get(tags[name].digest if name in tags else name) if name else b"{}"
            self.send_response(200 if content else 404)
            self.send_header("Content-Type", f"{_TYPE}.manifest.v1+json")
            self.send_header("Content-Length", str(len(content or b"")))
            self.end_headers()
            self.wfile.write(content or b"")

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        def finish_request(self, request, address):
            if request.recv(1, 2) != b"\x16":  # a peek: a client tries TLS first
                super().finish_request(request, address)

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def busybox():
    return member(
        "bin/busybox", (find_image(find_definition("base")).folder / "busybox").read_bytes()
    )


def site_image():
    """A web server, whose page says how it was started."""
    enter = b"""#!/bin/sh
echo "$GREETING $(busybox id -u) $(busybox id -G) $HOME $PWD" > /srv/index.html
exec "$@"
"""
    accounts = [
        member("etc/passwd", b"root:x:0:0::/root:/bin/sh\nweb:x:1234:99::/srv:/bin/sh\n"),
        member("etc/group", b"web:x:99:\nlogs:x:77:web\n"),
    ]
    return OciImage(
        [busybox(), symlink("bin/sh", "busybox"), *accounts],
        [member("srv/", uid=1234, gid=99), member("enter", enter)],
        Entrypoint=["/enter"],
        Cmd=["busybox", "httpd", "-f", "-p", "8080"],
        Env=["PATH=/bin", "GREETING=hello"],
        User="web",
        WorkingDir="/srv",
        ExposedPorts={"8080/tcp": {}},
    )
