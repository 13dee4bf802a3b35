# Read varnishstat's counters from before and after a trial, and check the hit ratio between them.
{ change[$1] = $2 - change[$1] }
END {
    hits = change["MAIN.cache_hit"]
    lookups = hits + change["MAIN.cache_miss"]
    printf "lookups=%.0f\n", lookups
    # A few requests are in flight when wrk stops, which matters only in a trial of very few.
    slack = 3 + lookups / 100
    wanted = ENVIRON["TB_HIT_PERCENT"]
    excess = hits - lookups * wanted / 100
    if (excess > slack || -excess > slack) {
        printf "problem=varnishstat counts %d hits in %d lookups, not %d%%\n", hits, lookups, wanted
        exit 1
    }
}
