-- What one read-write trial hands to the next, and what it notes for verify.sql.
CREATE TABLE ledger (total bigint, checkpoints bigint, buffers bigint, began timestamp, ended timestamp);
CHECKPOINT;
INSERT INTO ledger (total) VALUES (0);
