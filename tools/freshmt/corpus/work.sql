-- The segments that translators delivered, for `freshmt effort`. Unlike `pairs`, it has repeats and
-- what was not fit to learn from, and it lacks imported memories. work.py fills it.

CREATE TABLE work (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    -- If this revises a segment, the number of its first version.
    revises INTEGER,
    -- Hashes by which a segment is known again: of itself, its file's name and its neighbour.
    key INTEGER NOT NULL,
    file INTEGER,
    neighbour INTEGER,
    -- NULL if it came with no pair to store.
    batch TEXT,
    time REAL NOT NULL,
    user TEXT,
    pair_key INTEGER NOT NULL,
    mt_origin TEXT,
    -- NULL if its draft is unknown.
    unedited INTEGER,
    -- NULL until they are first asked for: the source's words, TER's two counts, and the replaced
    -- words as JSON.
    words INTEGER,
    edits INTEGER,
    length INTEGER,
    corrections TEXT,
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    mt TEXT
);
CREATE INDEX work_by_key ON work (key);

-- Retracting a pair bars its text, and sets the key; undoing a user's repeat takes out only theirs.
CREATE VIEW unretracted_work AS SELECT * FROM work w
WHERE NOT EXISTS (SELECT 1 FROM batches WHERE id = w.batch AND state = 'retracted')
AND NOT EXISTS (
    SELECT 1 FROM pairs p JOIN left_out o USING (batch, row)
    WHERE pair_key = w.pair_key AND o.state = 'retracted'
    AND (o.key NOT NULL OR (p.batch = w.batch AND p.user IS w.user))
);
