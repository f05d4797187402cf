-- One thing in one version: a function, a file, a variable. core/verify/fact.h lists the kinds.
CREATE TABLE facts (
    id      INTEGER PRIMARY KEY,
    kind    INTEGER NOT NULL,
    subject TEXT NOT NULL,
    name    TEXT NOT NULL,
    version BLOB NOT NULL
);

-- One recorded run of a suite. A list of facts is pairs of varints: the zigzag distance from the previous
-- id, and how many consecutive ids follow.
CREATE TABLE runs (
    id            INTEGER PRIMARY KEY,
    key           TEXT NOT NULL,    -- names its dumps, so that folding them twice changes nothing
    suite         TEXT NOT NULL,    -- the command, or the folder of a runner that can list its tests
    runner        TEXT NOT NULL,    -- empty under plain make or a shell
    folder        TEXT NOT NULL,
    configuration TEXT NOT NULL,
    time          INTEGER NOT NULL, -- nanoseconds since 1970
    is_build      INTEGER NOT NULL, -- it started no tests, and only tells what the build makes from what
    doubt         TEXT NOT NULL,    -- why it may have left tests out; empty if it did not
    facts         BLOB NOT NULL     -- what steered it, then the source tree from the oldest file on
);

-- How each test of a suite did the last time that it ran.
CREATE TABLE tests (
    run     INTEGER NOT NULL REFERENCES runs,
    name    TEXT NOT NULL,
    launch  BLOB NOT NULL,
    failed  INTEGER NOT NULL,
    cause   INTEGER NOT NULL, -- a Cause of dump.proto if the trace was incomplete
    detail  TEXT NOT NULL,    -- of the cause; after a failure, the cases that failed, one on each line
    seconds REAL NOT NULL,
    last_failed INTEGER NOT NULL -- a time, or 0; in a merge it wins over older traces
);

-- What one complete, passing run of a test depended on.
CREATE TABLE traces (
    id     INTEGER PRIMARY KEY,
    run    INTEGER NOT NULL REFERENCES runs,
    name   TEXT NOT NULL,
    launch BLOB NOT NULL,
    facts  BLOB NOT NULL
);

-- The cases of a trace and the scopes that they inherit, in order. core/store/scope.h lists the kinds.
CREATE TABLE scopes (
    trace   INTEGER NOT NULL REFERENCES traces,
    kind    INTEGER NOT NULL,
    name    TEXT NOT NULL,
    facts   BLOB NOT NULL,
    parents BLOB NOT NULL, -- little-endian 32-bit positions among the trace's scopes
    time    INTEGER NOT NULL,
    seconds REAL NOT NULL,
    result  INTEGER NOT NULL
);

-- Functions that came or went in a test's trace although nothing had changed.
CREATE TABLE unstable (
    module TEXT NOT NULL,
    name   TEXT NOT NULL
);

-- Spares reading a file whose device, inode, size and times are still the same.
CREATE TABLE file_digests (
    identity INTEGER PRIMARY KEY,
    digest   BLOB NOT NULL
);

-- Of every row of the tables above. SQLite alone does not notice a damaged value.
CREATE TABLE checksum (digest BLOB NOT NULL);

-- One completed `reckon run`. core/store/evidence.h describes the fields.
CREATE TABLE evidence (
    time              INTEGER PRIMARY KEY,
    verdict           TEXT NOT NULL, -- follows from the rest; it is here for people's queries
    enforced          INTEGER NOT NULL,
    full              INTEGER NOT NULL,
    tests             INTEGER NOT NULL,
    seconds           REAL NOT NULL,
    function_tests    INTEGER NOT NULL,
    function_seconds  REAL NOT NULL,
    module_tests      INTEGER NOT NULL,
    module_seconds    REAL NOT NULL,
    function_share    REAL NOT NULL,
    rules             TEXT NOT NULL, -- nine numbers, for R1 to R9
    complete          INTEGER NOT NULL,
    held_by_child     INTEGER NOT NULL,
    failures          INTEGER NOT NULL,
    misses            TEXT NOT NULL, -- one id on each line
    ladder            TEXT NOT NULL,
    predicted         BLOB NOT NULL,
    recorded          BLOB NOT NULL,
    selection_seconds REAL NOT NULL,
    analysis_seconds  REAL NOT NULL,
    flaky_misses      TEXT NOT NULL
);

-- What `reckon mutate` measured.
CREATE TABLE mutants (
    time    INTEGER NOT NULL,
    seed    INTEGER NOT NULL,
    is_data INTEGER NOT NULL,
    name    TEXT NOT NULL, -- empty in a row that says that no other of its kind was left to try
    misses  TEXT NOT NULL, -- one id on each line
    UNIQUE (time, is_data, name)
);

-- Tests that `reckon census` found to need the sources in a way that their traces do not show.
CREATE TABLE gaps (name TEXT NOT NULL);

-- The results of one run or one report. core/store/history.h describes the fields.
CREATE TABLE batches (
    id            INTEGER PRIMARY KEY,
    key           BLOB NOT NULL,
    commit_id     TEXT NOT NULL,
    variant       TEXT NOT NULL,
    time          INTEGER NOT NULL,
    order_seed    INTEGER NOT NULL,
    source        INTEGER NOT NULL,
    place         INTEGER NOT NULL,
    lane          INTEGER NOT NULL,
    lanes         INTEGER NOT NULL,
    unschedulable INTEGER NOT NULL,
    work          REAL NOT NULL,
    planned       REAL NOT NULL,
    spent         REAL NOT NULL,
    budget        REAL NOT NULL,
    thinned       INTEGER NOT NULL,
    results       BLOB NOT NULL -- 8 bytes each, little-endian: 29 bits of index, 3 of kind, and seconds as a float
);

-- One row: the ids that results index, each with a NUL behind it.
CREATE TABLE result_ids (ids BLOB NOT NULL);

-- Coverage at commits of main.
CREATE TABLE baselines (
    time      INTEGER NOT NULL,
    commit_id TEXT NOT NULL,
    name      TEXT NOT NULL, -- of the set; empty for the whole project
    functions INTEGER NOT NULL,
    uncovered INTEGER NOT NULL
);
