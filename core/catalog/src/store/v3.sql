-- Store format 3.

-- The number of the latest write that may have outdated the group's published insights, until they are redone.
ALTER TABLE entry_groups ADD COLUMN outdating_write INTEGER;

-- The entries whose published insights a person's write has outdated, with the number of that write.
CREATE TABLE outdated (
  entry_group INTEGER NOT NULL,
  entry INTEGER NOT NULL,
  outdating_write INTEGER NOT NULL,
  PRIMARY KEY (entry_group, entry)
) STRICT, WITHOUT ROWID;

INSERT INTO counters VALUES ('outdating_writes', 1), ('probes', 0);

-- Earlier formats marked such entries by a revision of one byte, and kept no record of which groups had any.
UPDATE entry_groups SET outdating_write = 1
WHERE EXISTS (SELECT 1 FROM published WHERE published.entry_group = entry_groups.key AND length(revision) = 1);

-- Earlier formats stored these as the API's JSON. They wait in this collection until their keeper converts them.
UPDATE documents SET collection = 'unconverted' WHERE collection IN ('dataScans', 'jobs', 'results', 'metadataJobs', 'operations');
