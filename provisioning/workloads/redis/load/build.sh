#!/bin/sh
# Compile the generator. tcc is small, and takes about a second even under emulation.
set -eu

exec tcc -D_GNU_SOURCE -I load protocol.c load/*.c -o "$TB_SCRATCH/load" -lm
