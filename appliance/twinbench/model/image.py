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
    added: tuple[str, ...] = ()  # packages in a layer over the image that the rest describes

    @property
    def base(self) -> "ImageDefinition":
        return self.changed(name=self.layers[-1], added=())


class Manifest(Frozen):
    name: str
    inputs: str  # the digest that the cache knows it by
    built: str
    seconds: int
    packer: str
    kernels: dict[str, str]  # suite -> release, the default first
    digests: dict[str, str]  # file in the image's folder -> SHA-256
    packages: dict[str, str]  # name -> version
    base: str | None = None  # of a layer: the folder of the image that it lies over
