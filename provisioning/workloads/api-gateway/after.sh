#!/bin/sh
# Let the gateway finish abandoned requests, then prove its JDK, its users and its token check.
set -eu

share="${PREFIX:-/opt/twinbench}/share/api-gateway"
gateway="http://$TB_ARM_ADDRESS:8280"

# One curl for all five requests, because each process is slow to start under emulation.
set -- -sS --max-time 50 "$gateway/status"
for token in forged expired; do
    for api in pass-through mediation; do
        set -- "$@" --next -sS --max-time 50 -o /dev/null -w "${token}_$api=%{http_code}\\n" \
            -H "@$share/$token.header" --data-binary '{"items":[]}' "$gateway/$api"
    done
done
report=$(curl -q --fail-early "$@")

java=unknown served=0
for line in $report; do
    name=${line%%=*} value=${line#*=}
    case $name in
        java) java=$value ;;
        served) served=$value ;;
        *) [ "$value" = 401 ] || echo "problem=the ${name%_*} token got $value from /${name#*_}" ;;
    esac
done
[ "$java" = "${JDK:-21}" ] || echo "problem=the gateway runs on Java $java, not ${JDK:-21}"
[ "$served" -ge "$TB_USERS" ] || echo "problem=only $served of $TB_USERS users were served"
echo "$report"
