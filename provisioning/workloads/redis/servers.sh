# shellcheck shell=sh disable=SC2034
# Sets how many `servers` there are, on consecutive ports from `port`.
servers=$((TB_SERVERS > 0 ? TB_SERVERS : TB_ARM_VCPUS / TB_IO_THREADS))
servers=$((servers > 0 ? servers : 1))
port=8400 # not 6379, which a bare-metal arm may have in use
