"""A guest image: what it is built from, and what it came to hold."""

from twinbench.plan.model import Frozen


class ImageDefinition(Frozen):
    name: str
    description: str
    layers: tuple[str, ...]  # the definitions it was merged from, itself last
    packages: tuple[str, ...] = ()
    build_packages: tuple[str, ...] = ()  # present only while baking
    bake: tuple[str, ...] = ()  # folders of provisioning/bake
    checks: tuple[str, ...] = ()  # commands that must succeed in the booted image
    free_space: str
    kernel_suites: tuple[str, ...]


class Manifest(Frozen):
    name: str
    inputs: str  # the digest that the cache knows it by
    built: str
    seconds: int
    packer: str
    kernels: dict[str, str]  # suite -> release, the default first
    digests: dict[str, str]  # file in the image's folder -> SHA-256
    packages: dict[str, str]  # name -> version
