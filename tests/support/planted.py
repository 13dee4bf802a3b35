"""A run with distinctive values in its plan, which come back wherever a guest can repeat them."""

import html
import json
import re
from urllib.parse import quote, unquote

from twinbench.model.records import Trial
from twinbench.model.status import Failure, Fault

PASSWORD = "Zq7<xv>&\"kj'w\\ä|*9_mbrt"
WORD = "quokkafjord"
URL_PASSWORD = "wyvz"
KEY_LINES = ("Mq3JxvPzKw8RtYb2NcLd5HgF7sVa", "Tn6WkZp4QyXr9BvCm1JdGh3LsKe0")
DIFFERING = ("gjqx-red-41", "vbzk-blue-52")
SETUP_WORD = "plugh93xyzzy"
SETUP_SAID = "frobnitz"

_SHARED = f"""
env.DB_PASSWORD = {json.dumps(PASSWORD)}
env.TENANT = '{WORD}'
env.DSN = "pg://app:{URL_PASSWORD}@db/x"
env.PEM = '''
{KEY_LINES[0]}
{KEY_LINES[1]}'''
env.DEBUG = 1
env.CACHE = "on"
"""
PLAN = f"""
# Log in as {WORD}.
title = "Is {WORD} faster with {DIFFERING[1]} on 1 host?"
stop.max_rounds = 8

[[workloads]]
name = "job"
run = "serve --tenant {WORD}"
params.tenant = {{kind = "text", default = "nobody"}}
tenant = "{WORD}"
trials = 2
warmup = 0

[[workloads]]
name = "syscall"

[arms.before]
cmdline = "pti=off tenant={WORD}"
env.MODE = "{DIFFERING[0]}"
{_SHARED}
[arms.{DIFFERING[1]}]
cmdline = "pti=on tenant={WORD}"
setup = "echo {SETUP_WORD} {WORD} > /etc/app"
env.MODE = "{DIFFERING[1]}"
{_SHARED}
"""
ECHO = (
    f"refused {PASSWORD} {json.dumps(PASSWORD)} {quote(PASSWORD)} -u{WORD} with {URL_PASSWORD}"
    f" {KEY_LINES[1]} {DIFFERING[0]} {SETUP_WORD} DEBUG=1, on 1 of 10 tries"
)
SHARED = (PASSWORD, WORD, URL_PASSWORD, *KEY_LINES)
EVERYTHING = (*SHARED, *DIFFERING, SETUP_WORD, SETUP_SAID)


def plant_echoes(run):
    """Six rounds of a run of PLAN, and every kind of trouble. It is left live."""
    arm, writer = DIFFERING[1], run.writer
    run.add_rounds(5)
    run.begin_round()
    run.measure(0, problems={arm: ECHO})
    run.measure(1)
    writer.add_trial(6, Trial(0, arm, 0, True, 0, 1, {}, ECHO, output=f"printed {ECHO}"))
    for guest in ("before", arm):
        writer.set_console(6, guest, f"console {ECHO}")
    run.complete_round()
    writer.add_event("warning", f"Arm {arm} said {ECHO}")
    fault = Fault(time=0, round=6, kind="panicked", cause=ECHO, arm=arm, point=0, console=ECHO)
    writer.update(faults=(fault,), dropped={0: ECHO})


def failed_setup():
    message = f"The setup of arm {DIFFERING[1]} ended with status 1: {SETUP_SAID} {ECHO}"
    return Failure(message=message, hint="Correct the command.")


def find_leaks(text, values=SHARED):
    """The values of which six letters or digits show in a row, however escaped or wrapped."""

    def bare(text):
        text = re.sub(r"\\+u([0-9a-f]{4})", lambda match: chr(int(match[1], 16)), text)
        return re.sub(r"[\W_]", "", unquote(html.unescape(html.unescape(text))))

    shown = bare(text)
    return [
        value
        for value, own in zip(values, map(bare, values), strict=True)
        if any(own[at : at + 6] in shown for at in range(max(len(own) - 5, 1)))
    ]
