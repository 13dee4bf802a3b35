#!/bin/sh
# Relay what reaches the arm's port 5514 to the driver's sinks, unchanged and in order.
set -eu

sink="type=\"omfwd\" protocol=\"tcp\" target=\"$TB_DRIVER_ADDRESS\" template=\"unchanged\""
case $TB_ROUTE in
    plain) actions="action($sink port=\"6515\")" ;;
    tls)
        actions="action($sink port=\"6514\" streamDriver=\"ossl\" streamDriverMode=\"1\"
            streamDriverAuthMode=\"x509/name\" streamDriverPermittedPeers=\"log-sink\")"
        ;;
    replicated)
        actions="action(type=\"omfile\" file=\"$TB_SCRATCH/copy.log\" template=\"unchanged\")
            action($sink port=\"6515\")
            action($sink port=\"6516\")"
        ;;
    *)
        echo "There is no route '$TB_ROUTE'. Use plain, tls or replicated." >&2
        exit 2
        ;;
esac

cat > "$TB_SCRATCH/rsyslog.conf" <<CONF
global(
    workDirectory="$TB_SCRATCH"
    localHostname="relay"
    net.enableDNS="off"
    net.ipProtocol="ipv4-only"
    abortOnUncleanConfig="on"
    defaultNetstreamDriverCAFile="${PREFIX:-/opt/twinbench}/share/logs/sink.crt"
)
module(load="imptcp")
template(name="unchanged" type="string" string="%rawmsg%\\n")

# rsyslog's own messages stay out of the stream.
action(type="omfile" file="/dev/stderr")

# One worker keeps the lines in order. It never retires, so its connections outlast a pause.
ruleset(name="relay" queue.type="FixedArray" queue.size="50000" queue.workerThreads="1"
        queue.timeoutWorkerthreadShutdown="-1") {
    $actions
}
input(type="imptcp" address="$TB_ARM_ADDRESS" port="5514" ruleset="relay")
CONF

exec rsyslogd -n -i NONE -f "$TB_SCRATCH/rsyslog.conf"
