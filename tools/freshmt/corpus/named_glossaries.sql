-- Glossaries that a client uploads, and that apply only to the requests that name them.
CREATE TABLE named_glossaries (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    time TEXT NOT NULL,
    -- As the client wrote them. NULL once it has deleted the entries for this project's pair.
    source_lang TEXT,
    target_lang TEXT
);

CREATE TABLE named_terms (
    glossary TEXT NOT NULL,
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    -- text.terms.term_key of the source.
    key TEXT NOT NULL,
    UNIQUE (glossary, source)
);
CREATE INDEX named_terms_by_key ON named_terms (glossary, key);
