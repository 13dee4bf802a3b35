"""Guest images, kernels and the disks that carry files to a guest."""
