#!/bin/sh
# Fetch BIND's sources from Debian and configure them, so that a trial has only to run make.
set -eu

share="${PREFIX:-/opt/twinbench}/share/bind-sources"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# Lists of its own leave the image's apt as it was.
mkdir -p lists/partial
set -- -qq -o "Dir::Etc::SourceList=$work/sources.list" -o "Dir::State::Lists=$work/lists" \
    -o "Dir::Cache=$work" -o APT::Sandbox::User=root
# One suite at a time, from the last (security updates): a mirror may list sources that it lacks.
sed -n 's/^deb /deb-src /p' /etc/apt/sources.list | tac | while read -r suite; do
    echo "$suite" >sources.list
    if apt-get "$@" update --error-on=any && apt-get "$@" source --download-only bind9; then
        break
    fi
done
if ! [ -f "$(echo bind9_*.orig.tar.xz)" ]; then
    echo "No suite gave bind9's sources. Build with a mirror that carries source packages." >&2
    exit 1
fi

# ISC's tarball alone: it comes with its configure script, which Debian's patches would outdate.
mkdir -p "$share/source" "$share/build"
tar -xf bind9_*.orig.tar.xz -C "$share/source" --strip-components=1 --no-same-owner

# A trial copies the build folder, so it names the sources by an absolute path. Optional libraries
# are refused, or the work would depend on what else the image holds.
cd "$share/build"
"$share/source/configure" --disable-maintainer-mode --disable-dependency-tracking \
    --disable-doh --disable-geoip --disable-tracing --without-cmocka --without-gssapi \
    --without-jemalloc --without-json-c --without-libxml2 --without-lmdb --without-readline \
    --without-zlib >"$work/configure.log" 2>&1 || {
    tail -n 20 "$work/configure.log" >&2
    exit 1
}
rm config.log
