"""libvirt's Python binding, which a host that only reads results can do without."""

import contextlib
from collections.abc import Iterator

from twinbench.errors import HostError


@contextlib.contextmanager
def missing_binding_explained() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        if error.name not in ("libvirt", "libvirtmod"):
            raise
        raise HostError(
            f"libvirt's Python binding cannot be loaded: {error}.",
            "Install libvirt's library and headers, Python's headers, pkg-config and a C compiler. "
            "Then, in twinbench's environment: pip install --force-reinstall libvirt-python",
        ) from error
