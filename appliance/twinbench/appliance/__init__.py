"""What the bootable appliance does beyond measuring: set-up, disks and unattended runs."""
