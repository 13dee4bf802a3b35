# Print a client's transactions in the trial, and in the run-out that is not timed.
BEGIN {
    each = int(ENVIRON["TB_RATE"] * ENVIRON["TB_SECONDS"] / parts + 0.5)
    if (each < 1) each = 1
    # Clients drift as in a random walk, and a little more if the server is unfair to them.
    run_out = 3 * sqrt(each) + each / 20
    printf "%.0f %.0f\n", each, int(run_out < each / 2 ? run_out : each / 2)
}
