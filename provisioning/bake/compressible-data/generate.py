"""generate.py MIB: print seeded data that compresses about as well as a mix of real files.

Prose and binary records alternate, so that every prefix holds both.
"""

import itertools
import random
import struct
import sys

SEED = 2018
VOCABULARY = 20_000
LETTERS = "etaoinshrdlcumwfgypbvkjxqz"
PROSE_BYTES = 48 << 10
RECORD = struct.Struct("<IIHHI")
RECORDS = 1024  # 16 KiB, which makes 64 KiB with the prose
SECTIONS_PER_MIB = 16


def zipf(count: int) -> list[float]:
    return list(itertools.accumulate(1 / rank for rank in range(1, count + 1)))


def main(mebibytes: int) -> None:
    chance = random.Random(SEED)
    letter_weights, word_weights = zipf(len(LETTERS)), zipf(VOCABULARY)
    words = [
        "".join(chance.choices(LETTERS, cum_weights=letter_weights, k=chance.randint(3, 10)))
        + chance.choice("      ,\n")
        for _ in range(VOCABULARY)
    ]
    for section in range(mebibytes * SECTIONS_PER_MIB):
        # No word is under four bytes with its separator, so this many always suffice.
        prose = "".join(chance.choices(words, cum_weights=word_weights, k=PROSE_BYTES // 4))
        records = (
            RECORD.pack(serial, serial // 7, section, chance.getrandbits(3), chance.getrandbits(12))
            for serial in range(section * RECORDS, (section + 1) * RECORDS)
        )
        sys.stdout.buffer.write(prose[:PROSE_BYTES].encode() + b"".join(records))


if __name__ == "__main__":
    main(int(sys.argv[1]))
