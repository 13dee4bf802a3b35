# shellcheck shell=sh
# How every client reaches the server. Not port 5432, which a bare-metal arm may have in use.
export PGHOSTADDR="$TB_ARM_ADDRESS" PGPORT=5440 PGUSER=postgres PGDATABASE=postgres
export PGSSLMODE=disable PGGSSENCMODE=disable

run_sql() {
    psql --no-psqlrc --quiet --no-align --tuples-only --set ON_ERROR_STOP=1 "$@"
}
