-- What pairs say of terms. Rows stay while their pair is out of force, for it may come back.

CREATE TABLE term_corrections (
    pair INTEGER NOT NULL REFERENCES pairs (number),
    time REAL NOT NULL,
    -- The source's term_key.
    key TEXT NOT NULL,
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    instead_of TEXT,
    is_plain INTEGER NOT NULL,
    PRIMARY KEY (pair, source)
) WITHOUT ROWID;
CREATE INDEX term_corrections_by_key ON term_corrections (key, is_plain);
CREATE INDEX term_corrections_by_old ON term_corrections (instead_of) WHERE instead_of NOT NULL;

-- The pairs that have the source of a plain correction, and which correction they agree with.
CREATE TABLE term_uses (
    source TEXT NOT NULL,
    time REAL NOT NULL,
    pair INTEGER NOT NULL REFERENCES pairs (number),
    -- That correction's target, or null for none.
    target TEXT,
    PRIMARY KEY (source, time, pair)
) WITHOUT ROWID;
CREATE INDEX term_uses_by_pair ON term_uses (pair);

-- Hashes of keys, so that a rejection outlasts the erasure of its text.
CREATE TABLE rejected_terms (key INTEGER PRIMARY KEY);

CREATE VIEW terms_in_use AS SELECT * FROM term_corrections c
WHERE is_plain AND NOT EXISTS (
    SELECT 1 FROM term_uses u
    WHERE source = c.source AND (time, pair) > (c.time, c.pair) AND target IS NOT c.target
    AND EXISTS (SELECT 1 FROM in_force WHERE number = u.pair)
)
AND EXISTS (SELECT 1 FROM in_force WHERE number = c.pair);

CREATE TRIGGER term_evidence_erased AFTER UPDATE OF source ON pairs BEGIN
    DELETE FROM term_corrections WHERE pair = old.number;
    DELETE FROM term_uses WHERE pair = old.number;
    -- The release may have had any of these words from the erased pair.
    UPDATE term_corrections SET instead_of = NULL WHERE instead_of NOT NULL;
END;
CREATE TRIGGER term_correction_deleted AFTER DELETE ON term_corrections BEGIN
    DELETE FROM term_uses WHERE source = old.source
    AND NOT EXISTS (SELECT 1 FROM term_corrections WHERE (key, source) = (old.key, old.source));
    UPDATE term_uses SET target = NULL WHERE (source, target) = (old.source, old.target)
    AND NOT EXISTS (
        SELECT 1 FROM term_corrections
        WHERE (key, source, target) = (old.key, old.source, old.target)
    );
END;
