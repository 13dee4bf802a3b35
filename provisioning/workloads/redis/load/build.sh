#!/bin/sh
# Compile the generator. Unlike gcc, tcc is a small package and is quick enough for every boot.
set -eu

exec tcc -D_GNU_SOURCE -I load protocol.c load/*.c -o "$TB_SCRATCH/load" -lm
