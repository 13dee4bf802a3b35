-- pgbench's select-only transaction, except that \gset fails unless exactly one row comes back.
\set account random(1, 100000 * :scale)
SELECT abalance FROM pgbench_accounts WHERE aid = :account \gset
