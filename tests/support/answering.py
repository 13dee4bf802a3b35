"""A DNS server for guests, whose every answer takes a fixed amount of work times TB_WORK."""

import os
import socket

STEPS = round(float(os.environ.get("TB_WORK", 1)) * 20_000)

server = socket.socket(type=socket.SOCK_DGRAM)
server.bind((os.environ["TB_ARM_ADDRESS"], 5300))
exists = False
while True:
    query, client = server.recvfrom(512)
    sum(range(STEPS))
    exists = not exists
    server.sendto(query[:2] + bytes((0x84, 0 if exists else 3)) + query[4:], client)
