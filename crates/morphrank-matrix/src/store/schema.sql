-- Format version 1. Any change here needs a new FORMAT_VERSION.
CREATE TABLE info (
    json TEXT NOT NULL
) STRICT;

CREATE TABLE relations (
    position INTEGER PRIMARY KEY,
    name     TEXT NOT NULL,
    cost     REAL NOT NULL,
    unstable INTEGER NOT NULL,
    test     TEXT NOT NULL
) STRICT;

CREATE TABLE excluded (
    position INTEGER PRIMARY KEY,
    name     TEXT NOT NULL,
    reason   TEXT NOT NULL
) STRICT;

CREATE TABLE sources (
    file TEXT PRIMARY KEY,
    text TEXT NOT NULL
) STRICT;

CREATE TABLE mutants (
    position    INTEGER PRIMARY KEY,
    id          TEXT NOT NULL,
    name        TEXT NOT NULL,
    operator    TEXT NOT NULL,
    file        TEXT NOT NULL,
    function    TEXT NOT NULL,
    line        INTEGER NOT NULL,
    col         INTEGER NOT NULL,
    span_start  INTEGER NOT NULL,
    span_end    INTEGER NOT NULL,
    replacement TEXT NOT NULL,
    status      TEXT NOT NULL,
    note        TEXT
) STRICT;

CREATE TABLE cells (
    mutant   INTEGER NOT NULL REFERENCES mutants,
    relation INTEGER NOT NULL REFERENCES relations,
    outcome  TEXT NOT NULL,
    detail   TEXT,
    PRIMARY KEY (mutant, relation)
) STRICT, WITHOUT ROWID;

-- Rows as they were finished, for later runs to reuse. `mode` holds the seed and the kind of row.
CREATE TABLE journal (
    mutant TEXT NOT NULL,
    mode   TEXT NOT NULL,
    json   TEXT NOT NULL,
    PRIMARY KEY (mutant, mode)
) STRICT;
