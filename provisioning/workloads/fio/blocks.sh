#!/bin/sh
# blocks.sh lay-out|write|read|verify: one pass of fio over the file.
set -eu
cd "$TB_SCRATCH"

# %o is the block's offset. With the pass's number beside it, a stale or misplaced block fails.
run_fio() {
    exec fio --name=blocks --filename=blocks --bs=4k --size=$((TB_BLOCKS * 4096)) \
        --direct=1 --ioengine=psync --thread --disk_util=0 --clocksource=clock_gettime \
        --verify=pattern --verify_pattern="\"pass $pass\"%o" --verify_fatal=1 \
        --verify_state_save=0 --output-format=json "$@"
}

if [ "$1" = lay-out ]; then
    rm -f blocks
    pass=0
else
    read -r pass <last-pass
fi

case $1 in
lay-out)
    echo "$pass" >last-pass
    # Writing every block now keeps the file system's allocation out of the trials.
    run_fio --rw=write --do_verify=0 --end_fsync=1 >/dev/null
    ;;
write)
    pass=$((pass + 1))
    echo "$pass" >last-pass
    run_fio --rw=randwrite --do_verify=0
    ;;
read) run_fio --rw=randread ;;
verify) run_fio --rw=read >/dev/null ;;
*) exit 2 ;;
esac
