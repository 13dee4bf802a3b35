"""What is measured around a trial, beyond the workload's own output."""
