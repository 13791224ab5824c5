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
    -- active, quarantined or retracted
    state TEXT NOT NULL DEFAULT 'active',
    added TEXT NOT NULL
);

-- Single pairs that were retracted, or replaced by a later post-edit.
CREATE TABLE removed_pairs (
    batch TEXT NOT NULL REFERENCES batches (id),
    pair INTEGER NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (batch, pair)
);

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
