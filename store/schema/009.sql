-- Neighbouring commits have nearly the same results, so from here on they share what is equal.

CREATE TABLE inputs (
    id   INTEGER PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE
);
INSERT INTO inputs (hash) SELECT DISTINCT input FROM measurements;

-- The part of a measurement that seldom changes from one commit to the next. A row never changes.
CREATE TABLE summaries (
    id           INTEGER PRIMARY KEY,
    message      TEXT NOT NULL,
    limit_ns     INTEGER NOT NULL,
    alone        INTEGER NOT NULL,
    method       INTEGER NOT NULL,
    substitute   TEXT NOT NULL,
    memory_limit INTEGER,
    output_size  INTEGER,
    output_hash  TEXT,
    normalizer   INTEGER NOT NULL,
    unchecked    TEXT NOT NULL,
    definitions  INTEGER,
    ir_before    INTEGER,
    ir_after     INTEGER,
    ir_changed   INTEGER,
    problem      TEXT NOT NULL,
    size_text    INTEGER,
    size_data    INTEGER,
    size_bss     INTEGER
);

-- LLVM's -stats counters on one input. A row never changes.
CREATE TABLE statistic_sets (
    id       INTEGER PRIMARY KEY,
    base     INTEGER REFERENCES statistic_sets, -- one that has no base itself
    counters TEXT NOT NULL -- a JSON object, by the id of each name; with a base, a merge patch to its object
);

-- The part of a measurement that layout moves.
CREATE TABLE counts (
    setup         INTEGER NOT NULL REFERENCES setups,
    input         INTEGER NOT NULL REFERENCES inputs,
    summary       INTEGER NOT NULL REFERENCES summaries,
    statistic_set INTEGER REFERENCES statistic_sets,
    status        TEXT NOT NULL CHECK (status IN ('ok', 'error', 'crash', 'timeout')),
    instructions  INTEGER,
    peak_memory   INTEGER,
    allocations   INTEGER,
    wall_ns       INTEGER,
    memory        INTEGER,
    cycles        INTEGER,
    branches      INTEGER,
    branch_misses INTEGER,
    PRIMARY KEY (setup, input),
    CHECK ((status = 'ok') = (instructions IS NOT NULL))
) WITHOUT ROWID;

-- For each measurement, the first that has the same summary, and the first that has the same statistics.
CREATE TEMP TABLE firsts (id INTEGER PRIMARY KEY, summary INTEGER, statistic_set INTEGER);
INSERT INTO firsts (id, summary)
    SELECT id, min(id) OVER (PARTITION BY output_hash, message, limit_ns, alone, method, substitute, memory_limit,
        output_size, normalizer, unchecked, definitions, ir_before, ir_after, ir_changed, problem,
        size_text, size_data, size_bss)
    FROM measurements;
UPDATE firsts SET statistic_set = first FROM (
    SELECT measurement, min(measurement) OVER (PARTITION BY json_group_object(CAST(name AS TEXT), value)) AS first
    FROM statistics GROUP BY measurement) WHERE measurement = id;

INSERT INTO summaries
    SELECT id, message, limit_ns, alone, method, substitute, memory_limit, output_size, output_hash, normalizer,
        unchecked, definitions, ir_before, ir_after, ir_changed, problem, size_text, size_data, size_bss
    FROM measurements WHERE id IN (SELECT summary FROM firsts);
INSERT INTO statistic_sets
    SELECT measurement, NULL, json_group_object(CAST(name AS TEXT), value)
    FROM statistics WHERE measurement IN (SELECT statistic_set FROM firsts) GROUP BY measurement;
INSERT INTO counts
    SELECT setup, inputs.id, summary, statistic_set, status, instructions, peak_memory, allocations, wall_ns, memory,
        cycles, branches, branch_misses
    FROM measurements JOIN firsts USING (id) JOIN inputs ON hash = input ORDER BY 1, 2;
DROP TABLE firsts;
DROP TABLE statistics;
DROP TABLE measurements;

CREATE VIEW measurements AS
    SELECT setup, inputs.hash AS input, status, instructions, peak_memory, allocations, wall_ns, memory,
        cycles, branches, branch_misses, statistic_set, message, limit_ns, alone, method, substitute, memory_limit,
        output_size, output_hash, normalizer, unchecked, definitions, ir_before, ir_after, ir_changed, problem,
        size_text, size_data, size_bss
    FROM counts JOIN inputs ON inputs.id = counts.input JOIN summaries ON summaries.id = summary;

CREATE VIEW whole_statistic_sets AS
    SELECT own.id, coalesce(json_patch(base.counters, own.counters), own.counters) AS counters
    FROM statistic_sets own LEFT JOIN statistic_sets base ON base.id = own.base;

CREATE VIEW statistics AS
    SELECT setup, inputs.hash AS input, names.name, counter.value
    FROM counts JOIN inputs ON inputs.id = counts.input JOIN whole_statistic_sets sets ON sets.id = statistic_set
    CROSS JOIN json_each(sets.counters) counter CROSS JOIN statistic_names names ON names.id = counter.key;

ALTER TABLE profile_sums RENAME TO old_profile_sums;
-- The profile of each benchmark, which outlives those of its files. A row never changes.
CREATE TABLE profile_sums (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    setup   INTEGER NOT NULL REFERENCES setups,
    inputs  TEXT NOT NULL,                   -- hash of the inputs that were summed
    base    INTEGER REFERENCES profile_sums CHECK (base < id), -- if not null, profile is a delta from that one
    profile BLOB NOT NULL,
    UNIQUE (setup, inputs)
);
INSERT INTO profile_sums (setup, inputs, profile) SELECT setup, inputs, profile FROM old_profile_sums;
DROP TABLE old_profile_sums;

-- An index with the names would double the size. Each code and name still has only one row.
ALTER TABLE symbols RENAME TO old_symbols;
CREATE TABLE symbols (
    id   INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    code INTEGER NOT NULL -- a hash of its instructions; 0 for code without a symbol
);
INSERT INTO symbols SELECT id, name, code FROM old_symbols;
DROP TABLE old_symbols;
CREATE INDEX symbols_by_code ON symbols (code);

ALTER TABLE opcodes RENAME TO old_opcodes;
CREATE TABLE opcodes (
    text_hash TEXT PRIMARY KEY, -- a measurement's output_hash
    counts    BLOB NOT NULL     -- see measure.Opcodes
) WITHOUT ROWID;
INSERT INTO opcodes SELECT * FROM old_opcodes WHERE text_hash NOT NULL;
DROP TABLE old_opcodes;

-- With a rowid, the oldest can be dropped.
ALTER TABLE modules RENAME TO old_modules;
CREATE TABLE modules (
    bitcode         TEXT NOT NULL,
    reader          TEXT NOT NULL,
    ir_instructions INTEGER NOT NULL,
    text_hash       TEXT NOT NULL,
    triple          TEXT NOT NULL,
    problem         TEXT NOT NULL,
    definitions     INTEGER NOT NULL,
    UNIQUE (bitcode, reader)
);
INSERT INTO modules SELECT * FROM old_modules;
DROP TABLE old_modules;
