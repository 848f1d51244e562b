-- Store format 2.

-- The change log's last sequence number when `settled_tables` was counted.
ALTER TABLE entry_groups ADD COLUMN settled_sequence INTEGER;

-- The live entries that are gone from their source and that the guard keeps, with the first and the latest run that said so.
CREATE TABLE held_back (
  entry_group INTEGER NOT NULL,
  entry INTEGER NOT NULL,
  first_run INTEGER NOT NULL,
  last_run INTEGER NOT NULL,
  PRIMARY KEY (entry_group, entry)
) STRICT, WITHOUT ROWID;

-- The names that sources had before `source rename`, until another source takes one.
CREATE TABLE former_names (
  source TEXT PRIMARY KEY,
  entry_group INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- Where `migrate` took the catalog. A store with a row here takes no writes.
CREATE TABLE moved (
  location TEXT NOT NULL
) STRICT;

-- Format 1 could keep these rows for entries that were purged while insights ran.
DELETE FROM published WHERE NOT EXISTS (SELECT 1 FROM entries WHERE key = published.entry AND state <> 2);

-- Format 1 kept the credentials in sources' text, and people's edits in the layer of insights. While this counter is 1, upgrade.rs
-- has yet to mend both.
INSERT INTO counters SELECT 'upgrading', 1 WHERE EXISTS (SELECT 1 FROM entries);

-- The next sync redoes all published insights, which withholds the sampled values that format 1 showed. A revision of one byte is
-- that of no entry.
UPDATE published SET revision = substr(revision, 1, 1) WHERE length(revision) > 1;

-- No sync redoes the profile of a removed entry, or one that was published alone. Their values go now, with their samples.
UPDATE layers SET data = '{"fields":{}}' WHERE aspect_type = 'dataplex-types.global.data-profile' AND writer = 2
AND NOT EXISTS (
  SELECT 1 FROM entries JOIN published ON published.entry_group = entries.entry_group AND published.entry = key
  WHERE key = layers.entry AND state = 0
);
DELETE FROM evidence WHERE kind = 0 AND NOT EXISTS (
  SELECT 1 FROM entries JOIN published ON published.entry_group = entries.entry_group AND published.entry = key
  WHERE key = evidence.entry AND state = 0
);
