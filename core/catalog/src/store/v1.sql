-- Store format 1, for both kinds of database: see dialect.rs. Times are microseconds since 1970. JSON is kept as text.

-- The last key of each kind, none of which is used twice. `definitions` is a digest, which changes with any
-- definition or policy, so that a process knows when to read them again.
CREATE TABLE counters (
  name TEXT PRIMARY KEY,
  value INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO counters VALUES ('groups', 0), ('entries', 0), ('runs', 0), ('definitions', 0);

CREATE TABLE entry_groups (
  key INTEGER PRIMARY KEY,
  name TEXT NOT NULL UNIQUE,
  source TEXT UNIQUE,
  -- A digest of the settings under which `scope_state` and `out_of_scope` were made.
  basis TEXT,
  -- How many live tables it had when a run last applied its removals.
  settled_tables INTEGER,
  -- When the last run began that published insights for all of it, from fresh evidence.
  scan_time INTEGER
) STRICT;

-- Custom groups and types.
CREATE TABLE definitions (
  name TEXT PRIMARY KEY,
  origin TEXT NOT NULL,
  definition TEXT NOT NULL,
  create_time INTEGER NOT NULL,
  update_time INTEGER NOT NULL
) STRICT;

-- Who has which roles on a resource.
CREATE TABLE policies (
  resource TEXT PRIMARY KEY,
  policy TEXT NOT NULL
) STRICT;

-- Scans, jobs and operations.
CREATE TABLE documents (
  name TEXT PRIMARY KEY,
  collection TEXT NOT NULL,
  expire_time INTEGER,
  data TEXT NOT NULL
) STRICT;
CREATE INDEX documents_by_collection ON documents (collection, name);
CREATE INDEX documents_by_expiry ON documents (expire_time) WHERE expire_time IS NOT NULL;

CREATE TABLE entries (
  key INTEGER PRIMARY KEY,
  entry_group INTEGER NOT NULL,
  id TEXT NOT NULL,
  state INTEGER NOT NULL, -- 0 live, 1 removed, 2 awaited
  parent INTEGER,
  successor INTEGER,
  entry_type TEXT NOT NULL,
  stable_id TEXT,
  fingerprint BLOB NOT NULL,
  create_time INTEGER NOT NULL,
  update_time INTEGER NOT NULL,
  leaf TEXT NOT NULL,
  fully_qualified_name TEXT NOT NULL,
  entry_source TEXT NOT NULL,
  columns TEXT NOT NULL,
  declared INTEGER NOT NULL
) STRICT;
CREATE UNIQUE INDEX entries_by_id ON entries (entry_group, hashed(id));
CREATE INDEX entries_by_parent ON entries (parent, entry_group, short(leaf));
CREATE INDEX entries_by_leaf ON entries (lower(short(leaf)));
CREATE INDEX entries_by_stable_id ON entries (entry_group, short(stable_id)) WHERE stable_id IS NOT NULL;
CREATE INDEX entries_removed ON entries (entry_group) WHERE state = 1;
CREATE INDEX entries_awaited ON entries (entry_group) WHERE state = 2;
CREATE INDEX entries_declared ON entries (entry_group) WHERE declared = 1;

CREATE TABLE layers (
  entry INTEGER NOT NULL,
  aspect_type TEXT NOT NULL,
  path TEXT NOT NULL,
  writer INTEGER NOT NULL, -- 0 person, 1 source, 2 insights
  trail TEXT,
  aspect_source TEXT,
  data TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX layers_by_entry ON layers (entry, aspect_type, hashed(path), writer);

CREATE TABLE links (
  entry_0 INTEGER NOT NULL,
  path_0 TEXT NOT NULL,
  entry_1 INTEGER NOT NULL,
  path_1 TEXT NOT NULL,
  link_type TEXT NOT NULL,
  claims TEXT NOT NULL,
  visible TEXT, -- null while hidden
  problem TEXT,
  create_time INTEGER NOT NULL,
  update_time INTEGER NOT NULL,
  -- The name that a person gave it, if any.
  name_group INTEGER,
  name_id TEXT,
  trails TEXT,
  -- The first 32 bits of the hash in its derived name.
  digest INTEGER NOT NULL,
  -- Its place in listings.
  number INTEGER PRIMARY KEY
) STRICT;
CREATE INDEX links_by_digest ON links (digest);
CREATE UNIQUE INDEX links_by_name ON links (name_group, name_id) WHERE name_id IS NOT NULL;
CREATE UNIQUE INDEX links_by_ends ON links (entry_0, entry_1, link_type, hashed(path_0), hashed(path_1));
CREATE INDEX links_by_second_end ON links (entry_1);
CREATE INDEX links_with_problems ON links (entry_0) WHERE problem IS NOT NULL;

CREATE TABLE changes (
  sequence INTEGER PRIMARY KEY,
  time INTEGER NOT NULL,
  actor TEXT NOT NULL,
  run INTEGER,
  entry_group INTEGER,
  entry INTEGER,
  other_entry INTEGER,
  detail TEXT NOT NULL
) STRICT;
CREATE INDEX changes_by_entry ON changes (entry);
CREATE INDEX changes_by_other_entry ON changes (other_entry) WHERE other_entry IS NOT NULL;

CREATE TABLE runs (
  id INTEGER PRIMARY KEY,
  entry_group INTEGER NOT NULL,
  running INTEGER NOT NULL,
  -- Every change of the run has a later sequence number than this.
  after_sequence INTEGER NOT NULL,
  start_time INTEGER NOT NULL,
  -- Whether it succeeded, in whole or in part.
  good INTEGER NOT NULL,
  report TEXT NOT NULL
) STRICT;
CREATE INDEX runs_by_group ON runs (entry_group, id);
CREATE INDEX good_runs ON runs (entry_group, id) WHERE good = 1;

CREATE TABLE scope_state (
  entry_group INTEGER NOT NULL,
  scope TEXT NOT NULL,
  value BLOB NOT NULL
) STRICT;
CREATE UNIQUE INDEX scope_state_by_scope ON scope_state (entry_group, hashed(scope));

-- The live entries that their source's last finished run left out.
CREATE TABLE out_of_scope (
  entry_group INTEGER NOT NULL,
  entry INTEGER NOT NULL,
  PRIMARY KEY (entry_group, entry)
) STRICT, WITHOUT ROWID;

-- What runs of insights keep of an entry for later runs.
CREATE TABLE evidence (
  entry INTEGER NOT NULL,
  kind INTEGER NOT NULL, -- 0 sample, 1 history, 2 a model's reply
  data TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX evidence_by_entry ON evidence (entry, kind);

-- The entries with published insights, each with its content's fingerprint then; empty if it was removed.
CREATE TABLE published (
  entry_group INTEGER NOT NULL,
  entry INTEGER NOT NULL,
  revision BLOB NOT NULL,
  PRIMARY KEY (entry_group, entry)
) STRICT, WITHOUT ROWID;

-- For each run of 512 keys, the live entries that have a term: two bytes for each, low byte first.
CREATE TABLE search_terms (
  segment INTEGER NOT NULL,
  term TEXT NOT NULL,
  entries BLOB NOT NULL,
  PRIMARY KEY (segment, term)
) STRICT, WITHOUT ROWID;

-- For each run of 64 keys, one kind of name, a line for each key, and a Bloom filter of its trigrams.
CREATE TABLE search_names (
  key INTEGER PRIMARY KEY, -- the kind in the high bits, the run in the low
  names BLOB NOT NULL
) STRICT;
CREATE TABLE search_trigrams (
  key INTEGER PRIMARY KEY,
  bits BLOB NOT NULL
) STRICT;
