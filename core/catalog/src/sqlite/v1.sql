-- Store format 1. Times are microseconds since 1970. JSON is kept as text.

CREATE TABLE entry_groups (
  key INTEGER PRIMARY KEY AUTOINCREMENT,
  name TEXT NOT NULL UNIQUE,
  source TEXT UNIQUE,
  -- A digest of the settings under which `scope_state` and `out_of_scope` were made.
  basis TEXT,
  -- How many live tables it had when a run last applied its removals.
  settled_tables INTEGER
) STRICT;

CREATE TABLE entries (
  key INTEGER PRIMARY KEY AUTOINCREMENT,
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
  columns TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX entries_by_id ON entries (entry_group, id);
CREATE INDEX entries_by_parent ON entries (parent, entry_group, leaf);
CREATE INDEX entries_by_leaf ON entries (leaf COLLATE NOCASE);
CREATE INDEX entries_by_stable_id ON entries (entry_group, stable_id) WHERE stable_id IS NOT NULL;
CREATE INDEX entries_awaited ON entries (entry_group) WHERE state = 2;

CREATE TABLE layers (
  entry INTEGER NOT NULL,
  aspect_type TEXT NOT NULL,
  path TEXT NOT NULL,
  writer INTEGER NOT NULL, -- 0 person, 1 source, 2 insights
  trail TEXT,
  data TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX layers_by_entry ON layers (entry, aspect_type, path, writer);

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
  update_time INTEGER NOT NULL
) STRICT;
CREATE UNIQUE INDEX links_by_ends ON links (entry_0, entry_1, link_type, path_0, path_1);
CREATE INDEX links_by_second_end ON links (entry_1);
CREATE INDEX links_with_problems ON links (entry_0) WHERE problem IS NOT NULL;

CREATE TABLE changes (
  sequence INTEGER PRIMARY KEY AUTOINCREMENT,
  time INTEGER NOT NULL,
  actor TEXT NOT NULL,
  run INTEGER,
  entry_group INTEGER NOT NULL,
  entry INTEGER,
  other_entry INTEGER,
  detail TEXT NOT NULL
) STRICT;
CREATE INDEX changes_by_entry ON changes (entry);
CREATE INDEX changes_by_other_entry ON changes (other_entry) WHERE other_entry IS NOT NULL;

CREATE TABLE runs (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  entry_group INTEGER NOT NULL,
  running INTEGER NOT NULL,
  -- Every change of the run has a later sequence number than this.
  after_sequence INTEGER NOT NULL,
  report TEXT NOT NULL
) STRICT;
CREATE INDEX runs_by_group ON runs (entry_group);

CREATE TABLE scope_state (
  entry_group INTEGER NOT NULL,
  scope TEXT NOT NULL,
  value BLOB NOT NULL,
  PRIMARY KEY (entry_group, scope)
) STRICT;

-- The live entries that their source's last finished run left out.
CREATE TABLE out_of_scope (
  entry_group INTEGER NOT NULL,
  entry INTEGER NOT NULL,
  PRIMARY KEY (entry_group, entry)
) STRICT, WITHOUT ROWID;

-- One document per live entry, under the entry's key. Words arrive split and folded.
CREATE VIRTUAL TABLE search_words USING fts5 (
  name, path, columns, text, content = '', contentless_delete = 1, detail = column, tokenize = 'ascii'
);
CREATE VIRTUAL TABLE search_trigrams USING fts5 (
  names, content = '', contentless_delete = 1, detail = none, tokenize = 'trigram case_sensitive 1'
);
CREATE TABLE search_values (
  entry INTEGER NOT NULL,
  field TEXT NOT NULL, -- the aspect type's id, a dot, and a top-level field
  value ANY NOT NULL,
  PRIMARY KEY (entry, field, value)
) STRICT, WITHOUT ROWID;
CREATE INDEX search_values_by_value ON search_values (field, value);
