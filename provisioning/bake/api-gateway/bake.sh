#!/bin/sh
# Compile the gateway and the echo service, issue their tokens, and archive their classes.
set -eu

bin="${PREFIX:-/opt/twinbench}/bin"
share="${PREFIX:-/opt/twinbench}/share/api-gateway"
compiler=/usr/lib/jvm/java-21-openjdk-amd64/bin
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$bin" "$share"

libraries=/usr/share/java/gson.jar
for part in buffer codec codec-http common handler resolver transport; do
    libraries="$libraries:/usr/share/java/netty-$part.jar"
done
# Inline concatenation spares each start the generation of method handles.
"$compiler/javac" --release 21 -Xlint:all,-path -Werror -XDstringConcat=inline \
    -cp "$libraries" -d "$work/classes" gateway/*.java
"$compiler/jar" --create --file "$share/gateway.jar" -C "$work/classes" .
# An archive is void once a jar's time changes, and image builders clamp recent times.
touch -d 2018-01-04 "$share/gateway.jar"
echo "$share/gateway.jar:$libraries" > "$share/class-path"
install -m 755 tb-gateway "$bin"

JDK=21 "$bin/tb-gateway" Tokens "$share"
# With the classes of a rehearsal already parsed, an emulated guest starts much sooner.
for jdk in 21 25; do
    rm -f "$share/$jdk.jsa"
    JDK=$jdk "$bin/tb-gateway" "-XX:DumpLoadedClassList=$work/$jdk.list" Rehearsal
    JDK=$jdk "$bin/tb-gateway" -Xshare:dump "-XX:SharedClassListFile=$work/$jdk.list" \
        "-XX:SharedArchiveFile=$share/$jdk.jsa" > "$work/dump.log" ||
        { cat "$work/dump.log"; exit 1; }
    chmod 644 "$share/$jdk.jsa"
done
