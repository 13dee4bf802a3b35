"""Guests, their disks and their links, all through libvirt."""
