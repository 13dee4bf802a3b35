# Stage two of a guest image: boot the disk that stage one laid down, check it and seal it.
# `twinbench build guest` runs this in a work folder that holds the files named below.
# There is no required_plugins block, because Packer 1.6.6 cannot read one.

variable "accelerator" {
  type    = string
  default = "tcg"
}

variable "cpus" {
  type    = number
  default = 2
}

source "qemu" "guest" {
  iso_url          = "disk.raw"
  iso_checksum     = "none"
  disk_image       = true
  skip_resize_disk = true
  format           = "qcow2"
  output_directory = "output"
  vm_name          = "disk.qcow2"

  accelerator = var.accelerator
  cpus        = var.cpus
  memory      = 2048
  headless    = true
  boot_wait   = "1s"

  # Packer always opens VNC, so it gets a password that nobody knows.
  vnc_bind_address = "127.0.0.1"
  vnc_use_password = true

  qemuargs = [
    ["-kernel", "export/stock-kernel"],
    ["-initrd", "export/stock-initramfs"],
    ["-append", "root=LABEL=twinbench-root rw console=ttyS0 ds=nocloud panic=1 mitigations=off"],
    ["-no-reboot"],
    ["-serial", "file:console.log"],
    ["-drive", "file=output/disk.qcow2,if=virtio,format=qcow2,cache=unsafe,discard=unmap"],
    ["-drive", "file=seed.iso,if=virtio,format=raw,readonly=on"],
    # No route out, and SSH on loopback alone: Packer's default is every interface.
    ["-netdev", "user,id=user.0,restrict=on,hostfwd=tcp:127.0.0.1:{{ .SSHHostPort }}-:22"],
    ["-device", "virtio-net,netdev=user.0"],
    ["-device", "virtio-rng-pci"],
  ]

  ssh_username           = "root"
  ssh_private_key_file   = "build-key"
  ssh_timeout            = "20m"
  ssh_handshake_attempts = 500

  # --force skips the services that would save a random seed into the sealed disk.
  shutdown_command = "systemctl poweroff --force"
}

build {
  sources = ["source.qemu.guest"]

  provisioner "shell" {
    remote_folder   = "/run"
    execute_command = "sh {{ .Path }}"
    skip_clean      = true
    scripts = [
      "build/packer/wait-for-cloud-init.sh",
      "build/packer/install-boot-loader.sh",
      "build/packer/check-tools.sh",
      "build/packer/seal.sh",
    ]
  }
}
