"""The back end for QEMU, KVM and Xen. Its `fitting` and `obstacles` need no libvirt."""
