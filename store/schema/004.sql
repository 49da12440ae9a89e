-- What a build saw of its machine. It is empty for builds that did not record it, which a run does not trust.
ALTER TABLE builds ADD COLUMN environment TEXT NOT NULL DEFAULT '';
ALTER TABLE builds ADD COLUMN search_path TEXT NOT NULL DEFAULT '';
ALTER TABLE builds ADD COLUMN built_ns INTEGER NOT NULL DEFAULT 0;
ALTER TABLE failed_builds ADD COLUMN environment TEXT NOT NULL DEFAULT '';
ALTER TABLE failed_builds ADD COLUMN search_path TEXT NOT NULL DEFAULT '';
ALTER TABLE failed_builds ADD COLUMN built_ns INTEGER NOT NULL DEFAULT 0;

-- The environment in which a recipe's history began. Any other one is a break in that history.
CREATE TABLE first_environments (
    recipe      TEXT PRIMARY KEY,
    environment TEXT NOT NULL
) WITHOUT ROWID;

-- Files outside the data folder that a setup's tools were seen to read. Their
-- contents are part of the invocation under which its measurements are stored.
CREATE TABLE external_files (
    setup  INTEGER NOT NULL REFERENCES setups,
    path   TEXT NOT NULL,
    probed INTEGER NOT NULL, -- 1 if it was only asked about
    PRIMARY KEY (setup, path, probed)
) WITHOUT ROWID;

-- The rules under which a measurement was taken: see store.Method.
ALTER TABLE measurements ADD COLUMN method INTEGER NOT NULL DEFAULT 1;
-- The version of the rules that reduce an output to what its hash covers.
ALTER TABLE measurements ADD COLUMN normalizer INTEGER NOT NULL DEFAULT 1;
-- Why a count has no output_hash.
ALTER TABLE measurements ADD COLUMN unchecked TEXT NOT NULL DEFAULT '';
-- What the output must define for other files.
ALTER TABLE measurements ADD COLUMN definitions INTEGER;
-- The passes that ran in place of the invocation's, which the tool lacks.
ALTER TABLE measurements ADD COLUMN substitute TEXT NOT NULL DEFAULT '';
-- The most memory that the tool was seen to hold, in bytes, and the limit for which it was stopped.
ALTER TABLE measurements ADD COLUMN memory INTEGER;
ALTER TABLE measurements ADD COLUMN memory_limit INTEGER;

-- What was read before has no count of definitions.
DELETE FROM modules;
ALTER TABLE modules ADD COLUMN definitions INTEGER NOT NULL DEFAULT 0;
