# Read pgbench's report, then its transactions' microseconds in ascending order.
FNR == NR {
    print
    if (/^number of transactions actually processed:/) transactions = $6
    if (/^number of failed transactions:/) print "failed=" $5
    if (/^tps = /) print "throughput=" $3
    next
}
FNR == int((transactions * 50 + 99) / 100) { print "closed_loop_p50=" $1 / 1000 }
FNR == int((transactions * 99 + 99) / 100) { print "closed_loop_p99=" $1 / 1000 }
END { print "transactions=" transactions }
