"""Write an unsigned zone shaped like the DNS root, and a dnsperf query file for it.

The same seed gives the same files. Every address comes from a range kept for documentation.
"""

import argparse
import random
import string
from collections.abc import Iterator, Sequence
from pathlib import Path

DELEGATIONS = 1500
COUNTRY_CODES = 250
SIGNED_SHARE = 0.92
QUERIES = 20_000
QUERY_TYPES = {"A": 60, "AAAA": 25, "MX": 5, "NS": 5, "TXT": 5}

IPV4_NETWORKS = ("192.0.2", "198.51.100", "203.0.113")
IPV6_NETWORK = "2001:db8"
DAY = 86_400


def make_label(rng: random.Random, shortest: int, longest: int) -> str:
    return "".join(rng.choices(string.ascii_lowercase, k=rng.randint(shortest, longest)))


def make_top_level_names(rng: random.Random) -> list[str]:
    names: set[str] = set()
    while len(names) < COUNTRY_CODES:
        names.add(make_label(rng, 2, 2))
    while len(names) < DELEGATIONS:
        names.add(make_label(rng, 3, 10))
    return sorted(names)


def name_server_records(
    rng: random.Random, owner: str, domain: str, count: int, ttl: int
) -> Iterator[str]:
    """NS records for `owner`, each with glue in both address families."""
    for letter in string.ascii_lowercase[:count]:
        server = f"{letter}.{domain}"
        yield f"{owner} {ttl} IN NS {server}"
        yield f"{server} {ttl} IN A {rng.choice(IPV4_NETWORKS)}.{rng.randint(1, 254)}"
        yield f"{server} {ttl} IN AAAA {IPV6_NETWORK}:{rng.randint(1, 0xFFFF):x}::53"


def zone_records(rng: random.Random, names: Sequence[str]) -> Iterator[str]:
    # As in the real root, the root's own servers are glue below one of its delegations.
    servers = f"root-servers.{names[0]}."
    yield f". {DAY} IN SOA a.{servers} hostmaster.{servers} 1 1800 900 {7 * DAY} {DAY}"
    yield from name_server_records(rng, ".", servers, 13, 6 * DAY)
    for name in names:
        yield from name_server_records(rng, f"{name}.", f"nic.{name}.", rng.randint(3, 7), 2 * DAY)
        if rng.random() < SIGNED_SHARE:
            key_tag, digest = rng.getrandbits(16), rng.randbytes(32).hex()
            yield f"{name}. {DAY} IN DS {key_tag} 8 2 {digest}"


def queries(rng: random.Random, names: Sequence[str]) -> Iterator[str]:
    """A referral, then a name that does not exist, in turn: half of each in a trial of any size."""
    delegated = set(names)
    for _ in range(QUERIES // 2):
        while (missing := make_label(rng, 4, 12)) in delegated:
            pass
        for top in (rng.choice(names), missing):
            [kind] = rng.choices(list(QUERY_TYPES), list(QUERY_TYPES.values()))
            yield f"www.{make_label(rng, 4, 12)}.{top}. {kind}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where unsigned.zone and queries.txt go")
    parser.add_argument("--seed", type=int, default=2018)
    options = parser.parse_args()
    if not options.folder.is_dir():
        parser.error(f"{options.folder} is not a folder; create it first")

    rng = random.Random(options.seed)
    names = make_top_level_names(rng)
    files = {"unsigned.zone": zone_records(rng, names), "queries.txt": queries(rng, names)}
    for name, lines in files.items():
        (options.folder / name).write_text("".join(f"{line}\n" for line in lines))


if __name__ == "__main__":
    main()
