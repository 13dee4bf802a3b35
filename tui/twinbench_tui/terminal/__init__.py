"""What the application needs from the terminal and the host that it runs on."""
