"""Kernel images, packages and build trees a few hundred bytes long."""

import gzip
import lzma
import struct
import subprocess

RELEASE = "6.12.1-test"
# A note's type (18, the PVH entry point) is followed by its owner's name.
ELF = b"\x7fELF" + bytes(60) + struct.pack("<III4sI", 4, 4, 18, b"Xen", 0x1000000)


def compress(data, kind):
    """As the kernel's build does: only gzip carries the unpacked size by itself."""
    if kind == "gzip":
        return gzip.compress(data)
    if kind == "xz":
        packed = lzma.compress(data, check=lzma.CHECK_CRC32, preset=0)
    else:
        command = {"zstd": ["zstd", "-c"], "lz4": ["lz4", "-lc"]}[kind]
        packed = subprocess.run(command, input=data, capture_output=True, check=True).stdout
    return packed + struct.pack("<I", len(data))


def make_bzimage(payload=None, release=RELEASE, setup_sectors=2):
    payload = compress(ELF, "gzip") if payload is None else payload
    setup = bytearray(((setup_sectors or 4) + 1) * 512)
    version = f"{release} (someone@somewhere) #1 SMP\0".encode()
    setup[0x1F1] = setup_sectors
    setup[0x202:0x206] = b"HdrS"
    setup[0x400 : 0x400 + len(version)] = version
    struct.pack_into("<H", setup, 0x20E, 0x200)
    struct.pack_into("<II", setup, 0x248, 16, len(payload))
    return bytes(setup) + bytes(16) + payload + b"the decompressor"


def write_tree(root, files):
    """A value is a file's bytes, or the path that a link leads to."""
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            path.write_bytes(content)
        else:
            path.symlink_to(content)
    return root


def make_deb(path, files):
    control = b"Package: test\nVersion: 1\nArchitecture: amd64\nMaintainer: t\nDescription: t\n"
    tree = write_tree(path.with_suffix(".tree"), {"DEBIAN/control": control, **files})
    for each in (tree / "DEBIAN", *(tree / "DEBIAN").iterdir()):
        each.chmod(0o755)
    subprocess.run(["dpkg-deb", "-Zgzip", "--build", tree, path], capture_output=True, check=True)
    return path
