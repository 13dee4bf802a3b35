#!/bin/sh
set -eu
# shellcheck source-path=SCRIPTDIR
. ./connection.sh

[ "$TB_MODE" = read-only ] || run_sql --file verify.sql
