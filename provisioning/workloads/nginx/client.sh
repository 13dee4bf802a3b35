# shellcheck shell=sh disable=SC2034
# Sets the `url` to ask, how many `connections` ask it, and for how many `seconds` in a closed loop.
connections=$TB_CONNECTIONS
if [ "$connections" -eq 0 ]; then
    connections=$((TB_ARM_VCPUS < 32 ? 32 * TB_ARM_VCPUS : 1024))
fi

# wrk takes whole seconds.
seconds=${TB_SECONDS%.*}
[ "$seconds" = "$TB_SECONDS" ] || seconds=$((seconds + 1))

url="http://$TB_ARM_ADDRESS:8280/object"
[ "$TB_TLS" -eq 0 ] || url="https${url#http}"
