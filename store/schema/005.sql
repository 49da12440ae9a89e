-- The bitcode that one opt made of an input, for both sides of a comparison to be given.
CREATE TABLE prepared_inputs (
    passes   TEXT NOT NULL,    -- and the flags that opt needed
    scope    TEXT NOT NULL,    -- 'history' for all revisions, or else the fingerprint of that opt
    input    TEXT NOT NULL,
    release  INTEGER NOT NULL, -- of that opt; no older one can read the result
    preparer TEXT NOT NULL,
    hash     TEXT NOT NULL,
    size     INTEGER NOT NULL,
    problem  TEXT NOT NULL,    -- why there is no result
    content  BLOB,             -- compressed; only a history's is here, and the rest are details
    PRIMARY KEY (passes, scope, input, release)
);
