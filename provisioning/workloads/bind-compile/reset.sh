#!/bin/sh
# Make a configured folder with nothing built in it, and list what the trial must make.
set -eu

share="${PREFIX:-/opt/twinbench}/share/bind-sources"
rm -rf "$TB_SCRATCH/build"
cp -a "$share/build" "$TB_SCRATCH/build"

# The folder has sources that this configuration leaves out, so ask the Makefile.
awk -v wanted="$TB_FILES" '
    /^am_libisc_la_OBJECTS =/ { listing = 1 }
    listing {
        for (i = 1; i <= NF; i++)
            if ($i ~ /^libisc_la-.*\.lo$/ && found++ < wanted) print $i
        if ($NF != "\\") exit
    }
    END {
        if (found >= wanted) exit
        print "libisc has only " found + 0 " files. Ask for fewer." >"/dev/stderr"
        exit 1
    }
' "$share/build/lib/isc/Makefile" >"$TB_SCRATCH/targets"
