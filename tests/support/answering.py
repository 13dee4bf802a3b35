"""A DNS server for guests, whose every answer keeps the CPU busy for 10 ms times TB_WORK.

A fixed count of steps would take twice as long whenever a shared host is slow.
"""

import os
import socket
import time

SECONDS = float(os.environ.get("TB_WORK", 1)) * 0.01

server = socket.socket(type=socket.SOCK_DGRAM)
server.bind((os.environ["TB_ARM_ADDRESS"], 5300))
exists = False
while True:
    query, client = server.recvfrom(512)
    done = time.monotonic() + SECONDS
    while time.monotonic() < done:
        pass
    exists = not exists
    server.sendto(query[:2] + bytes((0x84, 0 if exists else 3)) + query[4:], client)
