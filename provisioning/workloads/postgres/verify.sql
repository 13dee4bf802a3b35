-- After a read-write trial: say what is wrong, then leave the tables as the next trial needs them.
SELECT 'problem=pg_stat_checkpointer shows no checkpoint that wrote buffers during the trial'
FROM ledger, pg_stat_checkpointer
WHERE (num_requested > checkpoints AND buffers_written > buffers) IS NOT TRUE;

SELECT 'problem=the load did not span the checkpoint'
FROM ledger, (SELECT min(mtime), max(mtime) FROM pgbench_history) AS history
WHERE (history.min < began AND history.max > ended) IS NOT TRUE;

UPDATE ledger SET total = total + (SELECT coalesce(sum(delta), 0) FROM pgbench_history),
    checkpoints = NULL, buffers = NULL, began = NULL, ended = NULL;

SELECT format('problem=the %s hold %s, but the history adds up to %s', name, balance, total)
FROM ledger, (
    SELECT 'accounts', sum(abalance) FROM pgbench_accounts
    UNION ALL SELECT 'tellers', sum(tbalance) FROM pgbench_tellers
    UNION ALL SELECT 'branches', sum(bbalance) FROM pgbench_branches
) AS sums (name, balance)
WHERE balance IS DISTINCT FROM total;

TRUNCATE pgbench_history;
VACUUM pgbench_accounts, pgbench_tellers, pgbench_branches, ledger;
