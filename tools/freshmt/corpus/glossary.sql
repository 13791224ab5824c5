-- Every change to the glossary. Only erasure deletes a row.
CREATE TABLE glossary_log (
    number INTEGER PRIMARY KEY,
    time TEXT NOT NULL,
    source TEXT NOT NULL,
    -- Empty for a name to be left alone; NULL where the entry was removed.
    target TEXT,
    user TEXT,
    file TEXT,
    line INTEGER,
    -- When its file was taken out.
    retracted TEXT,
    -- text.terms.term_key of the source.
    key TEXT NOT NULL
);
CREATE INDEX glossary_by_key ON glossary_log (key);
CREATE INDEX glossary_by_source ON glossary_log (source);

-- The entries in force. As with pairs, the older one returns when a newer one's file goes.
CREATE VIEW glossary AS SELECT * FROM glossary_log e
WHERE target NOT NULL AND retracted IS NULL AND NOT EXISTS (
    SELECT 1 FROM glossary_log WHERE source = e.source AND number > e.number AND retracted IS NULL
);
