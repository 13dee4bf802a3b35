"""The briefest workload that crosses the link from the driver. It ends a plan's text."""

PING = """
[[workloads]]
name = "ping"
run = 'busybox ping -c 1 -w 30 "$TB_ARM_ADDRESS"'
on = "driver"
trials = 2
warmup = 0
"""
