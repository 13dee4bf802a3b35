"""QEMU's options for an emulated host that runs guests of its own."""

from twinbench.machines.libvirt.guest import EMULATED_XEN_CPU

NESTING_CPU = ",+".join((EMULATED_XEN_CPU.model, *EMULATED_XEN_CPU.add))
# While guests run on its SVM, QEMU 7.2 can overlook the timer's interrupt. The host then sleeps,
# with that interrupt pending in its APIC, until another comes. This device sends one each second.
ALARM_CLOCK = "-device", "virtio-balloon-pci,guest-stats-polling-interval=1"
