-- Whether nothing else was running when it timed out.
ALTER TABLE measurements ADD COLUMN alone INTEGER NOT NULL DEFAULT 0;
-- Whether the output's text differs from the prepared input's.
ALTER TABLE measurements ADD COLUMN ir_changed INTEGER;

-- The compiler's functions. Profiles refer to them by id.
CREATE TABLE symbols (
    id   INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    code INTEGER NOT NULL, -- a hash of its instructions; 0 for code without a symbol
    UNIQUE (code, name)
);

-- The profile of each benchmark, which outlives those of its files.
CREATE TABLE profile_sums (
    setup   INTEGER NOT NULL REFERENCES setups,
    inputs  TEXT NOT NULL, -- hash of the inputs that were summed
    profile BLOB NOT NULL,
    PRIMARY KEY (setup, inputs)
);

-- Counts with moved addresses.
CREATE TABLE trials (
    setup        INTEGER NOT NULL REFERENCES setups,
    input        TEXT NOT NULL,
    layout       INTEGER NOT NULL,
    instructions INTEGER, -- null if it failed
    PRIMARY KEY (setup, input, layout)
) WITHOUT ROWID;

CREATE TABLE opcodes (
    text_hash TEXT PRIMARY KEY, -- a measurement's output_hash
    counts    TEXT NOT NULL     -- a JSON object
);

-- What was read before has no opcodes.
DELETE FROM modules;
