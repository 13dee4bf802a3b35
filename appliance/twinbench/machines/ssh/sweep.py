"""Giving a machine back for a runner that was killed, or that could not wait for it."""

import sys

from twinbench.errors import SshError
from twinbench.machines.ssh.lease import Lease, Terms

if __name__ == "__main__":
    uri, terms = sys.argv[1:]
    try:
        lease = Lease(uri, Terms.model_validate_json(terms), lambda: None, lambda _: None)
        lease.give_back(patient=True)
    except SshError as error:
        sys.exit(error.message)
