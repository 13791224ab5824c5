-- Format 2 of the ledger. migration.py reaches it from format 1.

CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE IF NOT EXISTS batches (
    position INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    domain TEXT NOT NULL,
    role TEXT NOT NULL,
    size INTEGER NOT NULL,
    -- Units of its file that are no pairs at all. They are in its set-aside.jsonl.
    set_aside INTEGER NOT NULL,
    -- A hash of all the input, with those units.
    input TEXT NOT NULL,
    -- Follows the log: active, refused (by the gate), quarantined (by a rollback) or retracted.
    state TEXT NOT NULL DEFAULT 'active',
    added TEXT NOT NULL,
    -- Its pairs were sent to the server.
    sent INTEGER NOT NULL DEFAULT 0,
    -- It has its files in the store. Until an update seals it, more pairs may be sent to it.
    sealed INTEGER NOT NULL DEFAULT 1
);

-- Every in-domain training pair, from a file or sent. Other batches are only in the store.
CREATE TABLE pairs (
    number INTEGER PRIMARY KEY,
    batch TEXT NOT NULL REFERENCES batches (id),
    row INTEGER NOT NULL,
    line INTEGER NOT NULL,
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    mt TEXT,
    -- What made it, if known: memory, fuzzy, or an engine.
    mt_origin TEXT,
    document TEXT,
    segment TEXT,
    user TEXT,
    -- Its own date, or else that of its first arrival, in seconds since 1970.
    time REAL NOT NULL,
    -- Hashes of the normalised text.
    source_key INTEGER NOT NULL,
    pair_key INTEGER NOT NULL,
    -- both; or, for a paragraph, memory, and training for its sentences, which share its
    -- source_key and origin.
    use TEXT NOT NULL,
    UNIQUE (batch, row)
);
CREATE INDEX pairs_by_source ON pairs (source_key, time);
CREATE INDEX pairs_by_text ON pairs (pair_key, time);
CREATE INDEX pairs_by_segment ON pairs (document, segment, time) WHERE document NOT NULL;

-- The log. An event with no row is about the whole batch.
CREATE TABLE events (
    number INTEGER PRIMARY KEY,
    time TEXT NOT NULL,
    -- added, set_aside, replaced, retracted, blamed, pardoned, refused, quarantined, readmitted
    -- or erased
    kind TEXT NOT NULL,
    batch TEXT NOT NULL,
    row INTEGER,
    reason TEXT,
    -- Of a retracted pair: its hash, whatever its letter case.
    key BLOB
);

-- Follows the log: the pairs that are set_aside, retracted or erased.
CREATE TABLE left_out (
    batch TEXT NOT NULL,
    row INTEGER NOT NULL,
    state TEXT NOT NULL,
    reason TEXT,
    key BLOB,
    PRIMARY KEY (batch, row)
) WITHOUT ROWID;
CREATE INDEX left_out_by_key ON left_out (key) WHERE key NOT NULL;

CREATE TRIGGER batch_moved AFTER INSERT ON events
WHEN new.row IS NULL AND new.kind IN ('retracted', 'refused', 'quarantined', 'readmitted') BEGIN
    UPDATE batches SET state = replace(new.kind, 'readmitted', 'active') WHERE id = new.batch;
END;
CREATE TRIGGER pair_left AFTER INSERT ON events
WHEN new.row NOT NULL AND new.kind IN ('set_aside', 'retracted', 'erased') BEGIN
    REPLACE INTO left_out VALUES (new.batch, new.row, new.kind, new.reason, new.key);
END;
CREATE TRIGGER pair_readmitted AFTER INSERT ON events WHEN new.kind = 'readmitted' BEGIN
    DELETE FROM left_out WHERE batch = new.batch AND row = new.row;
END;

-- All that is left of erased text: hashes, by which it stays out.
CREATE TABLE erased (key BLOB PRIMARY KEY) WITHOUT ROWID;

-- Batches that an engine's gate blamed for a refusal.
CREATE TABLE IF NOT EXISTS refusals (
    batch TEXT NOT NULL REFERENCES batches (id),
    track TEXT NOT NULL,
    -- A later update has gone on without it, so it is not tried again.
    passed_over INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (batch, track)
);

-- "In force" is defined here, and nowhere else. Being replaced is worked out and not stored, so
-- that the older pair returns when the newer one goes.
CREATE VIEW admitted AS SELECT * FROM pairs p
WHERE EXISTS (SELECT 1 FROM batches WHERE id = p.batch AND state = 'active')
AND NOT EXISTS (SELECT 1 FROM refusals WHERE batch = p.batch)
AND NOT EXISTS (SELECT 1 FROM left_out WHERE batch = p.batch AND row = p.row);

CREATE VIEW newest_of_segment AS SELECT * FROM pairs p
WHERE p.document IS NULL OR NOT EXISTS (
    SELECT 1 FROM admitted
    WHERE document = p.document AND segment = p.segment AND time > p.time
);

CREATE VIEW unreplaced AS SELECT * FROM newest_of_segment p
WHERE NOT EXISTS (
    SELECT 1 FROM admitted q WHERE source_key = p.source_key AND time > p.time
    AND EXISTS (SELECT 1 FROM newest_of_segment WHERE number = q.number)
)
-- A repeat has the time of what it repeats. A file's numbers run with its rows.
AND NOT EXISTS (
    SELECT 1 FROM admitted q
    WHERE pair_key = p.pair_key AND time = p.time AND number < p.number - p.row
    AND EXISTS (SELECT 1 FROM newest_of_segment WHERE number = q.number)
);

CREATE VIEW in_force AS SELECT * FROM admitted p
WHERE EXISTS (SELECT 1 FROM unreplaced WHERE number = p.number);

CREATE TABLE IF NOT EXISTS cycles (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    started TEXT NOT NULL,
    outcome TEXT NOT NULL DEFAULT 'running',
    report TEXT NOT NULL DEFAULT '{}'
);

CREATE TABLE IF NOT EXISTS releases (
    id TEXT PRIMARY KEY,
    track TEXT NOT NULL,
    cycle INTEGER NOT NULL REFERENCES cycles (id),
    -- Built with --hold, and not yet promoted.
    held INTEGER NOT NULL,
    -- The release that was live when this one went live: where a rollback leads.
    replaced TEXT
);

PRAGMA user_version = 2;
