"""What a kernel's state means, and whether an arm is what it was asked to be. No I/O."""
