"""Runs in the rig, where it keeps KVM from patching its own code as guests start.

QEMU 7.2 crashes a kernel that does that while another emulated CPU runs the code. KVM does it
whenever its count of vCPUs with no APIC, or with one that is off, leaves or reaches zero.
"""

import os
import signal
import struct
from fcntl import ioctl

CREATE_VM, CREATE_IRQCHIP, CREATE_VCPU, SET_MSRS, APIC_BASE = 0xAE01, 0xAE60, 0xAE41, 0x4008AE89, 27

kvm = os.open("/dev/kvm", os.O_RDWR)
with_apic, without = ioctl(kvm, CREATE_VM, 0), ioctl(kvm, CREATE_VM, 0)
ioctl(with_apic, CREATE_IRQCHIP, 0)
ioctl(ioctl(with_apic, CREATE_VCPU, 0), SET_MSRS, struct.pack("IIIIQ", 1, 0, APIC_BASE, 0, 0))
ioctl(without, CREATE_VCPU, 0)
if not os.fork():
    signal.pause()
