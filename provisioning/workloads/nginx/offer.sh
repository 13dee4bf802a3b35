#!/bin/sh
# One trial at TB_RATE requests a second.
set -eu
[ "$TB_RATE" -gt 0 ] || exec sh load.sh
# shellcheck source-path=SCRIPTDIR
. ./client.sh

exec tb-http-load --connections "$connections" --script request.lua "$url"
