-- The namings under which a setup has profiles, the latest with the highest id: see measure.Naming.
-- The first release's profiles have no row.
CREATE TABLE namings (
    id     INTEGER PRIMARY KEY,
    setup  INTEGER NOT NULL REFERENCES setups,
    naming TEXT NOT NULL,
    UNIQUE (setup, naming)
);
