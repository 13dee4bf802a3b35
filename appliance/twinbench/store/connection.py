"""Opening a run's file, wherever it lies: on a full disk, in a read-only folder, or as a copy."""

import os
import sqlite3
from pathlib import Path

from twinbench.store.ownership import is_owned
from twinbench.store.space import is_nearly_full


def connect(path: Path, briefly: bool = False) -> sqlite3.Connection:
    """`briefly` is for one query, which is not worth making a log for."""

    def opened(options: str) -> sqlite3.Connection:
        uri = f"{real.as_uri()}?{options}"
        return sqlite3.connect(
            uri, uri=True, isolation_level=None, check_same_thread=False, timeout=30
        )

    real = path.resolve()
    writable = os.access(real, os.W_OK) and os.access(real.parent, os.W_OK)
    logged = Path(f"{real}-wal").exists()
    if writable and (logged or is_owned(real) or not (briefly or is_nearly_full(real.parent))):
        return opened("mode=rw")  # the last to close then tidies away the log
    if not logged:
        return opened("mode=ro&immutable=1")  # SQLite then makes no log
    if Path(f"{real}-shm").exists():
        return opened("mode=ro")
    # A copy with its log but not the log's index, which SQLite then has to keep in memory.
    db = opened("mode=ro&vfs=unix-none")
    db.execute("PRAGMA locking_mode = EXCLUSIVE")
    return db
