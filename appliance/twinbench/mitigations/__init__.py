"""What a kernel's state and command line mean. No I/O."""
