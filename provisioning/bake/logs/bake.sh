#!/bin/sh
# Build the log workloads' two programs, their corpora and indexes, and the sink's certificate.
set -eu

bin="${PREFIX:-/opt/twinbench}/bin"
share="${PREFIX:-/opt/twinbench}/share/logs"
mkdir -p "$bin" "$share"

compile() {
    gcc -std=c11 -D_GNU_SOURCE -O2 -march=x86-64 -mtune=generic -Wall -Wextra -Werror -s \
        -I . support.c "$@"
}
compile search/*.c -o "$bin/tb-logs" -lsqlite3
compile relay/*.c -o "$bin/tb-log-relay" -lssl -lcrypto

make_corpus() {
    mkdir -p "$share/$1"
    python3 -B generate.py --events "$2" "$share/$1"
    "$bin/tb-logs" build "$share/$1"
}
make_corpus small 5000
make_corpus large 100000

# The key guards nothing: it serves only on the private link between two guests.
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 18250 \
    -subj /CN=log-sink -addext subjectAltName=DNS:log-sink \
    -keyout "$share/sink.key" -out "$share/sink.crt"
chmod 644 "$share/sink.key"
