# Read the logs of pgbench --rate. Print each transaction's RUN.LOG, when it was due and when it
# ended in microseconds, and its kind: timed, first, skipped or failed.
#
# A log's fields: client, transaction, microseconds since it was due, script, the time at which it
# ended in seconds and microseconds, and the part of the third that passed before it was sent.
FNR == 1 {
    run = FILENAME
    sub(/.*latencies\./, "", run)
    name = int(run) "." ++logs
    split("", is_warm)
}

NF == 7 { # a pgbench that was killed leaves half a line
    ended = $5 * 1e6 + $6
    if ($3 ~ /^[0-9]/) {
        # A client's first transaction prepares its statements and fills a new back end's caches.
        printf "%s %.0f %.0f %s\n", name, ended - $3, ended, ($1 in is_warm) ? "timed" : "first"
    } else {
        printf "%s %.0f %.0f %s\n", name, ended - patience * 1e6, ended, $3
    }
    is_warm[$1] = 1
}
