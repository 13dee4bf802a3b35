-- Runs beside pgbench: a checkpoint a third of the way in, and load on both sides of it.
CREATE PROCEDURE pg_temp.await_commit(since timestamp) LANGUAGE plpgsql AS $$
BEGIN
    WHILE NOT EXISTS (SELECT FROM pgbench_history WHERE mtime > since) LOOP
        IF clock_timestamp() > now() + interval '45 s' THEN
            RAISE 'pgbench committed nothing for 45 s';
        END IF;
        PERFORM pg_sleep(0.05);
    END LOOP;
END $$;

CALL pg_temp.await_commit('-infinity');
SELECT now() + :seconds * interval '1 s' AS deadline, pg_sleep(:seconds / 3.0) \gset
UPDATE ledger SET checkpoints = num_requested, buffers = buffers_written, began = now()
FROM pg_stat_checkpointer;
CHECKPOINT;
UPDATE ledger SET ended = now() RETURNING ended \gset
CALL pg_temp.await_commit(:'ended');
-- A closed loop ends when this script does.
\if :linger
    SELECT pg_sleep_until(:'deadline') \gset
\endif
