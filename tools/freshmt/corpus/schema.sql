-- Version 1 of the ledger. A later version is reached by a migration, never by editing this file.

CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE batches (
    position INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    domain TEXT NOT NULL,
    role TEXT NOT NULL,
    size INTEGER NOT NULL,
    set_aside INTEGER NOT NULL,
    -- A hash of all the input, with the pairs that were set aside.
    input TEXT NOT NULL,
    -- active, refused (by the gate), quarantined (by a rollback) or retracted
    state TEXT NOT NULL DEFAULT 'active',
    added TEXT NOT NULL
);

-- Single pairs that were retracted, or replaced by a later post-edit.
CREATE TABLE removed_pairs (
    batch TEXT NOT NULL REFERENCES batches (id),
    pair INTEGER NOT NULL,
    -- retracted or replaced
    reason TEXT NOT NULL,
    PRIMARY KEY (batch, pair)
);

-- Batches that a track's gate blamed for a refusal.
CREATE TABLE refusals (
    batch TEXT NOT NULL REFERENCES batches (id),
    track TEXT NOT NULL,
    -- A later update has gone on without it, so it is not tried again.
    passed_over INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (batch, track)
);

-- A running server watches this count to learn that data was taken out or let back.
INSERT INTO facts VALUES ('withdrawals', 0);
CREATE TRIGGER batch_moved AFTER UPDATE OF state ON batches WHEN old.state != new.state
BEGIN UPDATE facts SET value = value + 1 WHERE name = 'withdrawals'; END;
CREATE TRIGGER pair_retracted AFTER INSERT ON removed_pairs WHEN new.reason = 'retracted'
BEGIN UPDATE facts SET value = value + 1 WHERE name = 'withdrawals'; END;
CREATE TRIGGER pair_readmitted AFTER DELETE ON removed_pairs
BEGIN UPDATE facts SET value = value + 1 WHERE name = 'withdrawals'; END;

-- Post-edits sent to the server. The next update seals them into a batch.
CREATE TABLE edits (
    id INTEGER PRIMARY KEY,
    segment TEXT,
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    received TEXT NOT NULL,
    replaced INTEGER NOT NULL DEFAULT 0,
    set_aside TEXT,
    batch TEXT REFERENCES batches (id),
    pair INTEGER
);
CREATE INDEX edits_by_segment ON edits (segment);
CREATE INDEX edits_by_batch ON edits (batch);
CREATE INDEX edits_by_source ON edits (trim(source, char(9, 10, 13, 32)));

CREATE TABLE cycles (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    started TEXT NOT NULL,
    outcome TEXT NOT NULL DEFAULT 'running',
    report TEXT NOT NULL DEFAULT '{}'
);

CREATE TABLE releases (
    id TEXT PRIMARY KEY,
    track TEXT NOT NULL,
    cycle INTEGER NOT NULL REFERENCES cycles (id),
    -- Built with --hold, and not yet promoted.
    held INTEGER NOT NULL,
    -- The release that was live when this one went live: where a rollback leads.
    replaced TEXT
);

PRAGMA user_version = 1;
