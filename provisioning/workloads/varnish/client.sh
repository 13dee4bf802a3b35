# shellcheck shell=sh disable=SC2034
# Sets the `url` to ask, and how many `connections` ask it.
connections=$TB_CONNECTIONS
if [ "$connections" -eq 0 ]; then
    connections=$((TB_ARM_VCPUS < 2 ? 32 : TB_ARM_VCPUS < 24 ? 16 * TB_ARM_VCPUS : 384))
fi

url="http://$TB_ARM_ADDRESS:8180"
[ "$TB_TLS" -eq 0 ] || url="https://$TB_ARM_ADDRESS:8143"
