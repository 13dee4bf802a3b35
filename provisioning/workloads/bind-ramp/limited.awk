# Pass dnsperf's report on, and say whether the driver fell short of the load that was asked for.
{ print }
/Queries sent:/ { sent = $3 }
END {
    due = ENVIRON["TB_RATE"] * ENVIRON["TB_SECONDS"]
    print "limited=" (sent + 1 < 0.97 * due || drops > 0.001 * sent)
}
