CREATE TABLE tools (
    fingerprint    TEXT PRIMARY KEY,
    version        TEXT NOT NULL,
    vendor         TEXT NOT NULL,
    assertions     INTEGER NOT NULL,
    has_statistics INTEGER NOT NULL,
    arguments      TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE tool_targets (
    tool   TEXT NOT NULL REFERENCES tools,
    triple TEXT NOT NULL,
    PRIMARY KEY (tool, triple)
) WITHOUT ROWID;

CREATE TABLE builds (
    recipe      TEXT NOT NULL, -- hash of the build command, host compiler and --bin; or conda-forge
    source      TEXT NOT NULL, -- a commit, commit+tree for uncommitted work, or a version
    product     TEXT NOT NULL, -- a tool or a plugin
    subject     TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    PRIMARY KEY (recipe, source, product)
) WITHOUT ROWID;

CREATE TABLE failed_builds (
    recipe   TEXT NOT NULL,
    source   TEXT NOT NULL,
    subject  TEXT NOT NULL,
    products TEXT NOT NULL,
    reason   TEXT NOT NULL,
    log      TEXT NOT NULL, -- relative to the data folder
    PRIMARY KEY (recipe, source, products)
) WITHOUT ROWID;

CREATE TABLE snapshots (
    snapshot    TEXT NOT NULL,
    tool        TEXT NOT NULL,
    fingerprint TEXT NOT NULL REFERENCES tools,
    origin      TEXT NOT NULL,
    taken_s     INTEGER NOT NULL,
    PRIMARY KEY (snapshot, tool)
) WITHOUT ROWID;

CREATE TABLE setups (
    id         INTEGER PRIMARY KEY,
    toolchain  TEXT NOT NULL, -- hash of the fingerprints of the tools and plugins that it uses
    invocation TEXT NOT NULL,
    counter    TEXT NOT NULL,
    UNIQUE (toolchain, invocation, counter)
);

CREATE TABLE measurements (
    id           INTEGER PRIMARY KEY,
    setup        INTEGER NOT NULL REFERENCES setups,
    input        TEXT NOT NULL,
    status       TEXT NOT NULL CHECK (status IN ('ok', 'error', 'crash', 'timeout')),
    message      TEXT NOT NULL,
    limit_ns     INTEGER NOT NULL,
    wall_ns      INTEGER,
    instructions INTEGER,
    output_size  INTEGER,
    output_hash  TEXT,
    cycles       INTEGER,
    branches     INTEGER,
    branch_misses INTEGER,
    ir_before    INTEGER,
    ir_after     INTEGER,
    problem      TEXT NOT NULL,
    size_text    INTEGER,
    size_data    INTEGER,
    size_bss     INTEGER,
    UNIQUE (setup, input),
    CHECK ((status = 'ok') = (instructions IS NOT NULL))
);

-- Native runs. Those of one setup are comparable only with those that were
-- taken turn about with them, of the setup that they are against.
CREATE TABLE samples (
    setup         INTEGER NOT NULL REFERENCES setups,
    against       INTEGER NOT NULL REFERENCES setups,
    twin          INTEGER NOT NULL, -- 1 for the second side of a setup against itself
    machine       TEXT NOT NULL,
    input         TEXT NOT NULL,
    round         INTEGER NOT NULL,
    wall_time_ns  INTEGER NOT NULL,
    task_clock_ns INTEGER NOT NULL,
    max_rss       INTEGER NOT NULL,
    PRIMARY KEY (setup, against, twin, machine, input, round)
) WITHOUT ROWID;

CREATE TABLE input_names (
    input     TEXT NOT NULL,
    benchmark TEXT NOT NULL,
    name      TEXT NOT NULL,
    PRIMARY KEY (input, benchmark, name)
) WITHOUT ROWID;

CREATE TABLE statistic_names (
    id   INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE
);

CREATE TABLE statistics (
    measurement INTEGER NOT NULL REFERENCES measurements ON DELETE CASCADE,
    name        INTEGER NOT NULL REFERENCES statistic_names,
    value       INTEGER NOT NULL,
    PRIMARY KEY (measurement, name)
) WITHOUT ROWID;

-- The last two tables only save time, and may be emptied.

CREATE TABLE modules (
    bitcode         TEXT NOT NULL,
    reader          TEXT NOT NULL,
    ir_instructions INTEGER NOT NULL,
    text_hash       TEXT NOT NULL,
    triple          TEXT NOT NULL,
    problem         TEXT NOT NULL,
    PRIMARY KEY (bitcode, reader)
) WITHOUT ROWID;

CREATE TABLE file_hashes (
    inode TEXT PRIMARY KEY,
    state TEXT NOT NULL,
    hash  TEXT NOT NULL
) WITHOUT ROWID;
