-- Store format 4.

-- What SQL calls the entry, if that is not the names along its id.
ALTER TABLE entries ADD COLUMN relation TEXT;
CREATE INDEX entries_by_successor ON entries (successor) WHERE successor IS NOT NULL;

-- Each source's servers, aliases and `describes`, as the configuration last gave them.
CREATE TABLE addressing (
  source TEXT PRIMARY KEY,
  settings TEXT NOT NULL
) STRICT;

-- The digests of the addresses that each live or removed entry has, and of those that each live entry looks for.
CREATE TABLE addresses (
  digest INTEGER NOT NULL,
  entry INTEGER NOT NULL,
  is_sought INTEGER NOT NULL,
  entry_group INTEGER NOT NULL,
  PRIMARY KEY (digest, entry, is_sought)
) STRICT, WITHOUT ROWID;
CREATE INDEX addresses_sought ON addresses (entry) WHERE is_sought = 1;

-- The entries with links whose targets are not found at their addresses, and how many such links each has.
CREATE TABLE unresolved (
  entry_group INTEGER NOT NULL,
  entry INTEGER NOT NULL,
  links INTEGER NOT NULL,
  PRIMARY KEY (entry_group, entry)
) STRICT, WITHOUT ROWID;

CREATE INDEX same_as_by_describer ON links (entry_0, entry_1)
WHERE link_type = 'dataplex-types.global.same-as' AND visible IS NOT NULL;
CREATE INDEX same_as_by_table ON links (entry_1, entry_0)
WHERE link_type = 'dataplex-types.global.same-as' AND visible IS NOT NULL;

-- While this counter is there, upgrade.rs has yet to index the addresses of the stored entries.
INSERT INTO counters SELECT 'unaddressed', 1 WHERE EXISTS (SELECT 1 FROM entries);

CREATE INDEX layers_with_marks ON layers (entry) WHERE aspect_type = 'dataplex-types.global.sensitivity';

-- The entries at which, or next to which, marks that follow lineage may be wrong, with the number of the write that made them so.
-- A row with a path says that the mark of that column has changed.
CREATE TABLE stale_marks (
  entry INTEGER NOT NULL,
  path TEXT NOT NULL,
  outdating_write INTEGER NOT NULL
) STRICT;
CREATE UNIQUE INDEX stale_marks_by_entry ON stale_marks (entry, hashed(path));
INSERT INTO stale_marks SELECT DISTINCT entry, '', 0 FROM layers WHERE aspect_type = 'dataplex-types.global.sensitivity';

-- The entries that SQL defines, as it does views and models. While one is stale, its lineage has yet to be worked
-- out. `gaps` says why its SQL could not be followed in full.
CREATE TABLE defining_sql (
  entry INTEGER PRIMARY KEY,
  entry_group INTEGER NOT NULL,
  is_stale INTEGER NOT NULL DEFAULT 1,
  gaps TEXT
) STRICT;
CREATE INDEX defining_sql_stale ON defining_sql (entry_group, entry) WHERE is_stale = 1;
CREATE INDEX defining_sql_with_gaps ON defining_sql (entry_group, entry) WHERE gaps IS NOT NULL;
INSERT INTO defining_sql SELECT key, entry_group, 1, NULL FROM entries
WHERE EXISTS (SELECT 1 FROM layers WHERE entry = key AND aspect_type = 'dataplex-types.global.view-definition');

-- The digests of the names of tables that each of those entries reads, whether or not a table has the name.
CREATE TABLE sql_names (
  entry_group INTEGER NOT NULL,
  digest INTEGER NOT NULL,
  entry INTEGER NOT NULL,
  PRIMARY KEY (entry_group, digest, entry)
) STRICT, WITHOUT ROWID;
CREATE INDEX sql_names_by_entry ON sql_names (entry);
