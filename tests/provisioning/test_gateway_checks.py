"""The check that follows each api-gateway trial, against a gateway that misbehaves."""

import os
import subprocess
from pathlib import Path

import pytest

WORKLOAD = Path(__file__).parents[2] / "provisioning/workloads/api-gateway"
HONEST = {
    "java": 21,
    "served": 100,
    "forged_pass-through": 401,
    "forged_mediation": 401,
    "expired_pass-through": 401,
    "expired_mediation": 401,
}


@pytest.fixture
def problems(tmp_path):
    def check(changes, **env):
        lines = [f"echo {name}={value}" for name, value in (HONEST | changes).items()]
        curl = tmp_path / "curl"
        curl.write_text("\n".join(["#!/bin/sh", *lines]))
        curl.chmod(0o755)
        env |= {
            "PATH": f"{tmp_path}:{os.defpath}",
            "TB_ARM_ADDRESS": "127.0.0.1",
            "TB_USERS": "100",
        }
        output = subprocess.check_output(["sh", "after.sh"], cwd=WORKLOAD, env=env, text=True)
        pairs = (line.split("=", 1) for line in output.splitlines())
        return [value for name, value in pairs if name == "problem"]

    return check


def test_a_gateway_on_the_jdk_that_was_asked_for_passes(problems):
    assert problems({}) == []
    assert problems({"java": 25}, JDK="25") == []


def test_another_jdk_voids_the_trial(problems):
    assert problems({}, JDK="25") == ["the gateway runs on Java 21, not 25"]


@pytest.mark.parametrize("token", ["forged", "expired"])
@pytest.mark.parametrize("api", ["pass-through", "mediation"])
def test_accepting_a_bad_token_voids_the_trial(problems, token, api):
    assert problems({f"{token}_{api}": 200}) == [f"the {token} token got 200 from /{api}"]


def test_users_left_waiting_to_connect_void_the_trial(problems):
    assert problems({"served": 99}) == ["only 99 of 100 users were served"]
