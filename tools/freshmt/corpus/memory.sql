-- The memory's index. It knows sources, each once however often it came, and nothing of their
-- state: every lookup ends in `in_force`. sources.py fills it.

CREATE TABLE sources (
    -- The source_key of its pairs.
    key INTEGER PRIMARY KEY,
    -- Its rowid in source_words.
    entry INTEGER NOT NULL,
    -- A hash of its template, if it has tags, placeholders or numbers.
    template INTEGER,
    -- Of its newest pair.
    time REAL NOT NULL
);
CREATE INDEX sources_by_template ON sources (template, time) WHERE template NOT NULL;

-- The words come split and folded, and this tokenizer leaves them so.
CREATE VIRTUAL TABLE source_words USING fts5 (
    words, tokenize = ascii, detail = none, columnsize = 0
);

CREATE TRIGGER source_erased AFTER UPDATE OF source ON pairs
WHEN NOT EXISTS (
    SELECT 1 FROM pairs WHERE source_key = old.source_key AND use != 'training' AND source != ''
) BEGIN
    DELETE FROM source_words WHERE rowid = (SELECT entry FROM sources WHERE key = old.source_key);
    DELETE FROM sources WHERE key = old.source_key;
END;

-- FTS5 keeps deleted words until it merges its segments. An erasure sets this fact once it has
-- emptied its pairs, and clears the free pages afterwards.
CREATE TRIGGER words_erased AFTER INSERT ON facts
WHEN new.name = 'erasure' AND new.value != 'null' BEGIN
    INSERT INTO source_words (source_words) VALUES ('optimize');
END;
