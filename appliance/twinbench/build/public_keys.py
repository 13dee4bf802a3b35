"""The operator's file of SSH public keys, however it was saved."""

import tempfile
from pathlib import Path

from twinbench.decoding import read_saved_output
from twinbench.errors import InputError
from twinbench.process import ProgramError, run_program

_HINT = "Give a public key, such as ~/.ssh/id_ed25519.pub. `ssh-keygen` makes one."


def read_public_keys(path: Path) -> list[str]:
    with InputError.explaining(f"{path} cannot be read", _HINT), path.open("rb") as file:
        text = read_saved_output(file, 1, _HINT)
    if "PRIVATE KEY" in text or text.startswith("PuTTY-User-Key-File"):
        raise InputError(f"{path} is a private key, which must not go into an image.", _HINT)
    if "BEGIN SSH2 PUBLIC KEY" in text:  # as PuTTYgen saves one
        text = _ask_keygen("-i", text, f"{path} is damaged.")
    lines = enumerate((" ".join(line.split()) for line in text.splitlines()), 1)
    keys = {number: line for number, line in lines if line and not line.startswith("#")}
    for number, key in keys.items():
        _ask_keygen("-l", key, f"Line {number} of {path} is not a whole public key.")
    if not keys:
        raise InputError(f"{path} holds no key.", _HINT)
    return list(keys.values())


def _ask_keygen(option: str, text: str, problem: str) -> str:
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        print(text, file=file, flush=True)
        try:
            return run_program(["ssh-keygen", option, "-f", file.name])
        except ProgramError as error:
            if not error.output:
                raise
            raise InputError(problem, _HINT) from None
