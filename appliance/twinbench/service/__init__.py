"""What the command line, the TUI and the appliance can ask for."""
