//! Unchanged PostgreSQL schemas are skipped, and no change is missed for that.

use fastrand::Rng;

use super::relay::Relay;
use super::{Postgres, as_user, assert_same, rounds};
use crate::database::RUNTIME;
use crate::project::Project;

/// Each schema refers to the next in another way, so that no other reference hides a missed one.
const ESTATE: &str = "
    CREATE ROLE changes_owner; CREATE SERVER away FOREIGN DATA WRAPPER nowhere;
    CREATE SCHEMA base; CREATE SCHEMA keyed; CREATE SCHEMA viewed; CREATE SCHEMA counted; CREATE SCHEMA typed;
    CREATE SCHEMA parts; CREATE SCHEMA roots; CREATE SCHEMA on_part; CREATE SCHEMA plain;
    CREATE TYPE base.mood AS ENUM ('sad', 'glad'); CREATE TYPE base.pair AS (x int, y int);
    CREATE SEQUENCE base.serial; CREATE SEQUENCE base.hidden; CREATE COLLATION base.bytes FROM \"C\";
    CREATE DOMAIN base.ticket AS bigint DEFAULT nextval('base.hidden');
    CREATE FUNCTION base.one() RETURNS int IMMUTABLE RETURN 1;
    CREATE TABLE base.people (id int PRIMARY KEY, name text); CREATE TABLE base.shape (side int);
    CREATE TABLE base.given (n int); CREATE FUNCTION base.giving() RETURNS SETOF base.given LANGUAGE plpgsql AS 'BEGIN END';
    CREATE TABLE keyed.orders (id int PRIMARY KEY, person int REFERENCES base.people);
    CREATE VIEW viewed.joined AS SELECT name FROM base.people JOIN keyed.orders USING (id);
    CREATE MATERIALIZED VIEW viewed.kept AS SELECT name COLLATE base.bytes, base.one() FROM base.people;
    CREATE VIEW plain.called AS SELECT 1 AS one FROM base.giving();
    CREATE TABLE counted.things (id bigint DEFAULT nextval('base.serial'), twice bigint GENERATED ALWAYS AS (id * base.one()) STORED);
    CREATE TABLE typed.shapes (one base.shape, many base.shape[]);
    CREATE TABLE plain.moods (mood base.mood DEFAULT 'sad', pair base.pair, ticket base.ticket, wait interval DEFAULT '1 day');
    CREATE FOREIGN TABLE plain.far (x int) SERVER away;
    CREATE TABLE roots.hits (day int, person int) PARTITION BY LIST (day);
    CREATE TABLE parts.middle PARTITION OF roots.hits FOR VALUES IN (1, 2) PARTITION BY LIST (day);
    CREATE TABLE parts.leaf PARTITION OF parts.middle FOR VALUES IN (1);
    CREATE VIEW on_part.recent AS TABLE parts.leaf";

/// `%s` is one of the objects that the query lists, and `$name` a new name.
const CHANGES: &[(&str, &[&str])] = &[
    (
        "SELECT oid::regclass FROM pg_class WHERE oid >= 16384 AND relkind IN ('r', 'p', 'v', 'm', 'f', 'S')",
        &[
            "ALTER TABLE %s RENAME TO $name",
            "ALTER TABLE %s SET SCHEMA public",
            "ALTER TABLE %s OWNER TO changes_owner",
            "ALTER TABLE %s ADD $name int",
            "ALTER TABLE %s ADD IF NOT EXISTS name text",
            "COMMENT ON TABLE %s IS '$name'",
            "GRANT SELECT ON %s TO changes_owner",
        ],
    ),
    (
        "SELECT oid::regclass FROM pg_class WHERE oid >= 16384 AND relkind = 'i'",
        &["ALTER INDEX %s RENAME TO $name"],
    ),
    (
        "SELECT format('%s RENAME %I', attrelid::regclass, attname) FROM pg_attribute WHERE attrelid >= 16384 AND attnum > 0",
        &["ALTER TABLE %s TO $name"],
    ),
    (
        "SELECT format('%s ALTER %I', attrelid::regclass, attname) FROM pg_attribute WHERE attrelid >= 16384 AND attnum > 0",
        &[
            "ALTER TABLE %s SET DEFAULT '7'",
            "ALTER TABLE %s SET NOT NULL",
            "ALTER TABLE %s TYPE bigint",
        ],
    ),
    (
        "SELECT format('%s.%I', attrelid::regclass, attname) FROM pg_attribute WHERE attrelid >= 16384 AND attnum > 0",
        &["COMMENT ON COLUMN %s IS '$name'", "COMMENT ON COLUMN %s IS NULL"],
    ),
    (
        "SELECT format('%s RENAME CONSTRAINT %I', conrelid::regclass, conname) FROM pg_constraint WHERE conrelid >= 16384",
        &["ALTER TABLE %s TO $name"],
    ),
    (
        "SELECT oid::regnamespace FROM pg_namespace WHERE oid >= 16384",
        &[
            "ALTER SCHEMA %s RENAME TO $name",
            "COMMENT ON SCHEMA %s IS '$name'",
            "CREATE TABLE %s.$name (id int UNIQUE)",
        ],
    ),
    (
        "SELECT oid::regclass FROM pg_class WHERE oid >= 16384 AND relkind = 'r' AND relname ~ '^n\\d'",
        &["DROP TABLE %s"],
    ),
    (
        "SELECT oid::regtype FROM pg_type WHERE oid >= 16384 AND typtype IN ('e', 'c', 'd')",
        &[
            "ALTER TYPE %s RENAME TO $name",
            "ALTER TYPE %s ADD VALUE '$name'",
            "ALTER TYPE %s ADD ATTRIBUTE $name int",
            "ALTER DOMAIN %s SET NOT NULL",
        ],
    ),
    (
        "SELECT oid::regprocedure FROM pg_proc WHERE oid >= 16384",
        &["ALTER FUNCTION %s RENAME TO $name"],
    ),
];

/// What must each be noticed, from a sync that was up to date.
const SUBTLE: &[&str] = &[
    "ALTER TABLE base.people RENAME id TO key",
    "ALTER TABLE base.people RENAME TO folk",
    "ALTER TABLE keyed.orders ADD name text",
    "ALTER SEQUENCE base.serial RENAME TO numbers",
    "ALTER SEQUENCE base.hidden RENAME TO tickets",
    "ALTER TABLE base.shape RENAME TO form",
    "ALTER TABLE base.given ADD more int",
    "ALTER TYPE base.mood RENAME VALUE 'sad' TO 'blue'",
    "ALTER TYPE base.pair RENAME ATTRIBUTE x TO z",
    "ALTER FUNCTION base.one RENAME TO unit",
    "ALTER COLLATION base.bytes RENAME TO octets",
    "ALTER SERVER away RENAME TO yonder",
    "ALTER TABLE plain.moods OWNER TO changes_owner",
    "ALTER ROLE changes_owner RENAME TO changes_heir",
    "ALTER ROLE changes_heir RENAME TO changes_owner",
    "INSERT INTO base.folk VALUES (1); ANALYZE base.folk",
    "INSERT INTO roots.hits VALUES (1); ANALYZE parts.leaf",
    "ALTER TABLE parts.leaf ADD FOREIGN KEY (person) REFERENCES base.folk",
    "ALTER TABLE roots.hits RENAME TO visits",
    "ALTER TABLE roots.visits DETACH PARTITION parts.middle",
    "ALTER TABLE roots.visits ATTACH PARTITION parts.middle FOR VALUES IN (1, 2)",
    "ALTER DATABASE changes SET IntervalStyle = iso_8601",
    "COMMENT ON SCHEMA plain IS 'Said'",
    "ALTER SCHEMA base RENAME TO ground",
];

fn random_change(server: &Postgres, random: &mut Rng) -> Option<String> {
    let (objects, changes) = CHANGES[random.usize(..CHANGES.len())];
    let listing = format!("SELECT it::text FROM ({objects}) all_of (it) ORDER BY 1");
    let objects = RUNTIME.block_on(server.client.query(&listing, &[])).unwrap();
    let change = random.choice(changes)?.replace("%s", random.choice(&objects)?.get(0));
    let change = change.replace("$name", &format!("n{}", random.u32(..)));
    RUNTIME.block_on(server.client.batch_execute(&change)).ok().map(|()| change)
}

#[test]
#[ignore = "needs servers"]
fn any_ddl_gives_the_same_export_with_and_without_full() {
    let (server, project) =
        Postgres::create("changes", &format!("CREATE FOREIGN DATA WRAPPER nowhere; {ESTATE}"));
    let full = Project::of(&server.url);
    let sync = || {
        full.sync_with(&["--full"], 0);
        project.sync(0);
        let export = project.export();
        assert_same(&export, &full.export());
        export
    };
    let mut last = sync();
    for change in SUBTLE {
        println!("{change}");
        server.sql(change);
        assert!(std::mem::replace(&mut last, sync()) != last, "it changed nothing");
    }
    for mut random in rounds(25) {
        let changes = std::iter::repeat_with(|| random_change(&server, &mut random));
        changes.flatten().take(1).for_each(|change| println!("{change}"));
        sync();
    }
}

#[test]
#[ignore = "needs servers"]
fn only_changed_schemas_are_read_unless_the_server_gives_no_fingerprints() {
    let table = |at| {
        format!(
            "CREATE TABLE big.t{at} (id int); COMMENT ON TABLE big.t{at} IS '{}';",
            "x".repeat(5000)
        )
    };
    let tables: String = (0..100).map(table).collect();
    let (server, project) = Postgres::create(
        "skipping",
        &format!(
            "CREATE ROLE skipper LOGIN PASSWORD 'x'; CREATE SCHEMA big; CREATE TABLE small (id int); {tables}"
        ),
    );
    let relay = Relay::to(&as_user(&server.url, "skipper:x"));
    project.source(&relay.url, "include = ['t*', 'small']");
    let sync = |flags: &[&str]| {
        let before = relay.passed();
        (project.sync_with(flags, 0), relay.passed() - before > 500_000)
    };
    assert_eq!(sync(&[]), ("created 104".into(), true));
    server.sql("CREATE TEMPORARY TABLE scratch (id int PRIMARY KEY); CREATE ROLE passer_by");
    assert_eq!(sync(&[]), ("unchanged 104".into(), false));
    server.sql("ALTER TABLE small ADD more int");
    assert_eq!(sync(&[]), ("unchanged 103, updated 1".into(), false));
    assert_eq!(sync(&["--full"]), ("unchanged 104".into(), true));
    server.sql("REVOKE SELECT ON pg_operator FROM public");
    assert_eq!(sync(&[]), ("unchanged 104".into(), true));
}
