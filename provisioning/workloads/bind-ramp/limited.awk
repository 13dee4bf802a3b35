# Pass dnsperf's report on, and say whether the driver fell short of the load that was asked for.
{ print }
/Queries sent:/ { sent = $3 }
END {
    due = ENVIRON["TB_RATE"] * ENVIRON["TB_SECONDS"]
    # "limited=0" would overrule the CPUs, which have more to say.
    if (sent + 1 < 0.97 * due || drops > 0.001 * sent) print "limited=1"
}
