"""An OCI image's layers, merged into one tar that is safe to unpack.

No name in a layer is looked up on this machine, and in the result only folders hold members.
"""

import contextlib
import copy
import posixpath
import tarfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

_WHITEOUT, _OPAQUE = ".wh.", ".wh..wh..opq"
_MOST_LINKS = 40


@dataclass(eq=False)
class _Node:
    """Names that are hard links share one."""

    member: tarfile.TarInfo
    layer: tarfile.TarFile | None = None
    inside: dict[str, "_Node"] = field(default_factory=dict)


def merge_layers(layers: Sequence[Path], merged: Path, top: str) -> dict[str, bytes]:
    """They are plain tars, the lowest first. In `merged`, their root is the folder `top`.

    Returns the files that have capabilities, which fakeroot cannot unpack.
    """
    root, capabilities = _new_folder(), {}
    with contextlib.ExitStack() as stack:
        for layer in layers:
            if layer.stat().st_size:
                _apply(stack.enter_context(tarfile.open(layer, "r:")), root)
        output, written = stack.enter_context(tarfile.open(merged, "w")), dict[_Node, str]()
        for name, node in _walk(root, top):
            member = copy.copy(node.member)
            if granted := member.pax_headers.get("SCHILY.xattr.security.capability"):
                capabilities[name] = granted.encode(errors="surrogateescape")
            member.pax_headers = {}
            member.name, content = name, None
            if (first := written.setdefault(node, name)) != name:
                member.type, member.linkname, member.size = tarfile.LNKTYPE, first, 0
            elif member.isreg() and node.layer:
                member.type, content = tarfile.REGTYPE, node.layer.extractfile(node.member)
            output.addfile(member, content)
    return capabilities


def _apply(layer: tarfile.TarFile, root: _Node) -> None:
    """A whiteout hides only what lower layers have, wherever it stands in its own."""
    members = [(*posixpath.split(posixpath.normpath(f"/{x.name}")), x) for x in layer]
    for folder, name, member in members:  # a link that becomes a folder must not be followed
        parent = _find_folder(root, folder, make=False) if member.isdir() else None
        if parent and name in parent.inside and not parent.inside[name].member.isdir():
            del parent.inside[name]
    for folder, name, _ in members:
        if name.startswith(_WHITEOUT) and (parent := _find_folder(root, folder, make=False)):
            for hidden in list(parent.inside) if name == _OPAQUE else [name[len(_WHITEOUT) :]]:
                parent.inside.pop(hidden, None)
    for folder, name, member in members:
        if not name or name.startswith(_WHITEOUT) or member.isdev():
            continue
        parent = _find_folder(root, folder, make=True)
        assert parent
        if member.islnk():
            parent.inside[name] = _find_linked(root, member)
        elif member.isdir() and name in parent.inside and parent.inside[name].member.isdir():
            parent.inside[name].member = member
        else:
            parent.inside[name] = _Node(member, layer)


def _find_linked(root: _Node, link: tarfile.TarInfo) -> _Node:
    folder, name = posixpath.split(posixpath.normpath(f"/{link.linkname}"))
    parent = _find_folder(root, folder, make=False)
    if not parent or name not in parent.inside or parent.inside[name].member.isdir():
        raise tarfile.TarError(f"{link.name!r} is a hard link to no file")
    return parent.inside[name]


def _find_folder(root: _Node, path: str, make: bool) -> _Node | None:
    """Symbolic links lead where they would in the container, and so never out of it."""
    way, ahead, links = [root], path.split("/"), 0
    while ahead:
        name = ahead.pop(0)
        node = way[-1].inside.get(name)
        if name == "..":
            way = way[:-1] or way
        elif node and node.member.issym() and (links := links + 1) <= _MOST_LINKS:
            ahead[:0] = node.member.linkname.split("/")
            way = [root] if node.member.linkname.startswith("/") else way
        elif name not in ("", "."):
            if not (node and node.member.isdir()):
                if not make:
                    return None
                node = way[-1].inside[name] = _new_folder()
            way.append(node)
    return way[-1]


def _new_folder() -> _Node:
    member = tarfile.TarInfo()
    member.type, member.mode = tarfile.DIRTYPE, 0o755
    return _Node(member)


def _walk(root: _Node, top: str) -> Iterator[tuple[str, _Node]]:
    waiting = [(top, root)]
    while waiting:
        name, node = waiting.pop()
        yield name, node
        waiting += ((f"{name}/{each}", inner) for each, inner in node.inside.items())
