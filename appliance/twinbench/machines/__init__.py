"""What arms run on. Only the back ends in here know libvirt, Xen or the bare host."""
