//! What PostgreSQL's objects become.

use serde_json::json;

use super::{Postgres, as_user};

#[test]
#[ignore = "needs servers"]
fn a_role_with_no_rights_gets_every_kind_of_relation_whole() {
    let (server, project) = Postgres::create(
        "kinds",
        "CREATE ROLE kinds_reader LOGIN PASSWORD 'x'; CREATE ROLE kinds_owner;
         COMMENT ON DATABASE kinds IS 'All kinds'; CREATE SCHEMA \"Sales\"; COMMENT ON SCHEMA \"Sales\" IS 'Sold';
         CREATE TABLE t (id bigint GENERATED ALWAYS AS IDENTITY, dropped int, code varchar(8) NOT NULL DEFAULT 'x',
                         at timestamptz DEFAULT now(), twice numeric(9,2) GENERATED ALWAYS AS (id * 2) STORED,
                         PRIMARY KEY (id) INCLUDE (at), UNIQUE (at, code));
         ALTER TABLE t DROP COLUMN dropped; ALTER TABLE t OWNER TO kinds_owner;
         CREATE UNIQUE INDEX by_code ON t (code); CREATE UNIQUE INDEX ON t (twice) WHERE twice > 0;
         CREATE UNIQUE INDEX ON t (lower(code));
         COMMENT ON TABLE t IS 'A table'; COMMENT ON COLUMN t.code IS 'Its code';
         INSERT INTO t (code) VALUES ('a'), ('b'); ANALYZE t;
         CREATE VIEW \"Sales\".v AS SELECT code FROM t; CREATE MATERIALIZED VIEW m AS SELECT * FROM \"Sales\".v;
         CREATE UNLOGGED TABLE u (); CREATE TABLE heir () INHERITS (u); CREATE TEMP TABLE passing (x int);
         CREATE FOREIGN DATA WRAPPER w; CREATE SERVER far FOREIGN DATA WRAPPER w;
         CREATE FOREIGN TABLE f (x int) SERVER far OPTIONS (password 'hunter2')",
    );
    project.source(&as_user(&server.url, "kinds_reader:x"), "");
    project.run(&["check"]).exits(0).says("database kinds: 6 tables and views");
    assert_eq!(project.sync(0), "created 9");
    for (name, kind) in [
        ("v", "view"),
        ("m", "materialized view"),
        ("u", "unlogged table"),
        ("heir", "table"),
        ("f", "foreign table"),
    ] {
        assert_eq!(project.aspect(name, "properties")["kind"], kind);
    }
    for (name, comment) in
        [("kinds", "All kinds"), ("Sales", "Sold"), ("t", "A table"), ("t@code", "Its code")]
    {
        assert_eq!(project.description(name).unwrap(), comment);
    }
    let columns = [
        "id bigint NUMBER REQUIRED",
        "code character varying(8) STRING REQUIRED = 'x'::character varying",
        "at timestamp with time zone TIMESTAMP NULLABLE = now()",
        "twice numeric(9,2) NUMBER NULLABLE",
    ];
    assert_eq!(project.columns("t"), columns);
    let schema = project.aspect("t", "schema");
    assert_eq!(
        schema["fields"][3]["annotations"],
        json!({"fieldId": "5", "generated": "(id * 2)"})
    );
    assert_eq!(schema["primaryKey"], json!({"fields": ["id"], "name": "t_pkey"}));
    assert_eq!(
        schema["uniqueConstraints"],
        json!([{"fields": ["at", "code"], "name": "t_at_code_key"}, {"fields": ["code"], "name": "by_code"}])
    );
    assert_eq!(
        (
            &project.aspect("t", "properties")["owner"],
            &project.aspect("t", "statistics")["rowCount"]
        ),
        (&json!("kinds_owner"), &json!(2))
    );
    assert_eq!(
        project.json(&["show", "t"])["fullyQualifiedName"],
        "postgresql:`127.0.0.1`.kinds.public.t"
    );
    assert!(project.aspect("v", "view-definition")["sql"].as_str().unwrap().ends_with("FROM t;"));
    assert_eq!(
        project.dependencies(),
        ["kinds.Sales.v -> kinds.public.t", "kinds.public.m -> kinds.Sales.v"]
    );
    assert!(!project.export().contains("hunter2"));

    let events = project.events();
    server.sql("INSERT INTO t (code) VALUES ('c'); ANALYZE t");
    project.source(&server.url, "");
    assert_eq!(project.sync(0), "unchanged 9");
    assert_eq!(
        (project.events(), &project.aspect("t", "statistics")["rowCount"]),
        (events, &json!(3))
    );
}

#[test]
#[ignore = "needs servers"]
fn less_common_types_keep_the_servers_own_text() {
    let (_server, project) = Postgres::create(
        "types",
        "CREATE DOMAIN sku AS varchar(12) DEFAULT 'x'; CREATE TYPE mood AS ENUM ('sad', 'it''s ok');
         CREATE TYPE place AS (zip sku, moods mood[]);
         CREATE TABLE t (a point, b xml, c tstzrange, d cidr, e sku, f int[], g mood, h place[] NOT NULL)",
    );
    project.sync(0);
    let columns = [
        "a point OTHER NULLABLE",
        "b xml OTHER NULLABLE",
        "c tstzrange OTHER NULLABLE",
        "d cidr OTHER NULLABLE",
        "e sku STRING NULLABLE = 'x'::character varying",
        "f integer[] NUMBER REPEATED",
        "g mood STRING NULLABLE",
        "h place[] STRUCT REPEATED",
    ];
    assert_eq!(project.columns("t"), columns);
    project.run(&["show", "t@h.moods"]).exits(0).says(r#"["sad","it's ok"]"#);
    project.describe("t@h.zip", "nested");
}

#[test]
#[ignore = "needs servers"]
fn foreign_keys_of_every_shape_become_joins() {
    let (server, project) = Postgres::create(
        "keys",
        "CREATE SCHEMA other;
         CREATE TABLE other.parent (a int, b int, boss int, fav int, PRIMARY KEY (a, b), UNIQUE (b), FOREIGN KEY (boss) REFERENCES other.parent (b));
         CREATE TABLE child (id int PRIMARY KEY, x int, y int REFERENCES other.parent (b), FOREIGN KEY (y, x) REFERENCES other.parent (b, a));
         ALTER TABLE other.parent ADD CONSTRAINT back FOREIGN KEY (fav) REFERENCES child",
    );
    project.sync(0);
    let mut joins = std::collections::BTreeSet::from(
        [
            "keys.other.parent(boss) -> keys.other.parent(b)",
            "keys.public.child(y) -> keys.other.parent(b)",
            "keys.public.child(y,x) -> keys.other.parent(b,a)",
        ]
        .map(String::from),
    );
    let back = "keys.other.parent(fav) -> keys.public.child(id)";
    joins.insert(back.into());
    assert_eq!((project.joins(), project.exported("entryLink").len()), (joins.clone(), 2));
    assert!(
        project.export().contains(r#""description":"back","inferenceSource":"TABLE_CONSTRAINTS""#)
    );

    server.sql("ALTER TABLE other.parent DROP CONSTRAINT back");
    assert_eq!(project.sync(0), "unchanged 4, updated 1");
    joins.remove(back);
    assert_eq!(project.joins(), joins);
}

#[test]
#[ignore = "needs servers"]
fn partitions_are_part_of_their_table_and_neither_they_nor_tables_add_queries() {
    let (server, project) = Postgres::create(
        "parts",
        "CREATE SCHEMA stats; CREATE EXTENSION pg_stat_statements SCHEMA stats; CREATE ROLE parts_reader LOGIN PASSWORD 'x';
         CREATE TABLE site (id int PRIMARY KEY);
         CREATE TABLE hit (d date PRIMARY KEY, site int REFERENCES site) PARTITION BY RANGE (d);
         CREATE TABLE hit_rest PARTITION OF hit DEFAULT; CREATE TABLE click (d date REFERENCES hit);
         CREATE VIEW recent AS SELECT * FROM hit_rest",
    );
    project.source(&as_user(&server.url, "parts_reader:x"), "exclude = ['stats']");
    let statements = || {
        let calls = "SELECT coalesce(sum(calls), 0)::bigint FROM stats.pg_stat_statements WHERE userid = 'parts_reader'::regrole AND query LIKE 'DECLARE%'";
        let before = server.number(calls);
        project.sync(0);
        server.number(calls) - before
    };
    let few = statements();
    assert_eq!(
        project.tables(),
        ["click", "hit", "recent", "site"].map(|name| format!("parts.public.{name}"))
    );
    assert_eq!(
        project.aspect("hit", "partitioning"),
        json!({"strategy": "range", "fields": ["d"], "expression": "RANGE (d)"})
    );
    assert_eq!(
        (project.joins().len(), project.dependencies()),
        (2, vec!["parts.public.recent -> parts.public.hit".into()])
    );

    let partition = |n| {
        format!(
            "CREATE TABLE p{n} PARTITION OF hit FOR VALUES FROM (date '2000-01-01' + {n}) TO (date '2000-01-02' + {n});"
        )
    };
    server.sql(&(0..1000).map(partition).collect::<String>());
    server.sql(
        &(0..100)
            .map(|n| {
                format!("CREATE TABLE t{n} (id int PRIMARY KEY); CREATE VIEW v{n} AS TABLE t{n};")
            })
            .collect::<String>(),
    );
    assert_eq!((statements(), project.tables().len(), project.joins().len()), (few, 204, 2));
    assert!(few > 10);
    assert_eq!(project.aspect("hit", "statistics")["partitionCount"], 1001);
}

#[test]
#[ignore = "needs servers"]
fn curation_follows_renames_and_survives_a_swap() {
    let (server, project) = Postgres::create(
        "renames",
        "CREATE SCHEMA s; CREATE TABLE s.old (x int); COMMENT ON TABLE s.old IS 'v1'",
    );
    project.sync(0);
    server.sql("COMMENT ON TABLE s.old IS 'v2'");
    project.sync(0);
    assert_eq!(project.description("old").unwrap(), "v2");
    project.describe("old", "mine");
    project.describe("s", "my schema");
    server.sql("COMMENT ON TABLE s.old IS 'v3'; ALTER TABLE s.old RENAME TO new; ALTER SCHEMA s RENAME TO z");
    assert_eq!(project.sync(0), "renamed 2, unchanged 2");
    project.run(&["show", "z.new"]).says("  mine\n  The source says: v3");
    assert_eq!(project.description("z").unwrap(), "my schema");

    server.sql("CREATE TABLE z.built (x int); ALTER TABLE z.new RENAME TO backup; ALTER TABLE z.built RENAME TO new");
    assert_eq!(project.sync(0), "created 1, unchanged 3, updated 1");
    assert_eq!(
        (project.description("new").unwrap(), project.description("backup").unwrap()),
        ("mine".into(), "v3".into())
    );
}

#[test]
#[ignore = "needs servers"]
fn a_filter_skips_schemas_without_removing_them() {
    let (server, project) = Postgres::create(
        "filters",
        "CREATE SCHEMA empty; CREATE SCHEMA b; CREATE TABLE b.t (); CREATE TABLE t (); CREATE TABLE tmp_t ()",
    );
    assert_eq!(project.sync(0), "created 7");
    project.source(&server.url, "include = ['public.*']\nexclude = ['tmp_*']");
    assert_eq!(project.sync(0), "outOfScope 4, unchanged 3");
    project.source(&server.url, "options.include_system = true");
    project.sync(0);
    assert!(
        project.columns("pg_catalog.pg_class").contains(&"relname name STRING REQUIRED".into())
    );
}

#[test]
#[ignore = "needs servers"]
fn one_comment_that_is_not_utf8_costs_only_itself() {
    Postgres::connect("postgres")
        .sql("CREATE DATABASE bytes ENCODING 'SQL_ASCII' TEMPLATE template0 LOCALE 'C'");
    let server = Postgres::connect("bytes");
    server.sql(r"CREATE TABLE good (); CREATE TABLE bad (); COMMENT ON TABLE good IS 'café'; COMMENT ON TABLE bad IS E'caf\xe9'");
    let project = crate::project::Project::of(&server.url);
    project.sync(0);
    assert_eq!(
        (project.description("good").unwrap(), project.description("bad").unwrap()),
        ("café".into(), "caf\u{fffd}".into())
    );
}

#[test]
#[ignore = "needs servers"]
fn a_column_keeps_its_id_when_it_is_renamed() {
    let (server, project) = Postgres::create(
        "column_ids",
        "CREATE TYPE place AS (street text, zip text); CREATE TABLE t (gone int, note text, home place);
         CREATE VIEW v AS SELECT home, note FROM t",
    );
    project.sync(0);
    server.sql(
        "ALTER TABLE t DROP gone; ALTER TABLE t RENAME note TO remark; ALTER TABLE t ADD note text;
         ALTER TYPE place DROP ATTRIBUTE street; ALTER TYPE place RENAME ATTRIBUTE zip TO code;
         ALTER VIEW v RENAME note TO said",
    );
    project.sync(0);
    let ids = |parent: &serde_json::Value| -> Vec<String> {
        let fields = parent["fields"].as_array().unwrap().iter();
        let parts = fields.map(|field| [&field["name"], &field["annotations"]["fieldId"]]);
        parts.map(|parts| parts.map(|part| part.as_str().unwrap()).join(" ")).collect()
    };
    let table = project.aspect("t", "schema");
    assert_eq!(ids(&table), ["remark 2", "home 3", "note 4"]);
    assert_eq!(ids(&table["fields"][1]), ["code 2"]);
    assert_eq!(ids(&project.aspect("v", "schema")), ["home 1", "said 2"]);
}

#[test]
#[ignore = "needs servers"]
fn a_character_with_no_equivalent_in_unicode_costs_only_itself() {
    for (encoding, word, bytes) in
        [("WIN1251", "Привет", r"\x98"), ("EUC_JP", "日本ｶﾅ丂", r"\xa9\xa1")]
    {
        let database = encoding.to_lowercase();
        Postgres::connect("postgres").sql(&format!(
            "CREATE DATABASE {database} ENCODING '{encoding}' TEMPLATE template0 LOCALE 'C'"
        ));
        let server = Postgres::connect(&database);
        let odd = format!("E'{word}{bytes}y'");
        server.sql(&format!(
            r#"CREATE TABLE "{word}" (); COMMENT ON TABLE "{word}" IS '{word}, "a\b" ()';
               CREATE TABLE bad (status text DEFAULT {odd}); COMMENT ON TABLE bad IS {odd};
               INSERT INTO bad VALUES (DEFAULT), (''), (NULL); CREATE VIEW v AS SELECT {odd}::text AS x"#
        ));
        let project = crate::project::Project::empty();
        project.source(&server.url, crate::insights::SAMPLED);
        project
            .run(&["sync"])
            .exits(0)
            .says("public.bad: its name or comment has bytes with no equivalent in Unicode")
            .says("public.bad: its column status has")
            .says("public.v: its SQL has")
            .never_says(word);
        assert_eq!(project.description(word).unwrap(), format!(r#"{word}, "a\b" ()"#));
        assert_eq!(project.description("bad").unwrap(), format!("{word}\u{fffd}y"));
        let status = project.json(&["insights", "bad"])["profile"]["fields"]["status"].take();
        assert_eq!(status["nullness"], 1.0 / 3.0);
        assert_eq!(status["string"]["length"]["max"], word.chars().count() as f64 + 2.0);
    }
}

#[test]
#[ignore = "needs servers"]
fn only_a_column_that_cannot_give_a_null_is_required() {
    let (server, project) = Postgres::create(
        "nulls",
        "CREATE DOMAIN code AS int NOT NULL; CREATE TABLE t (a int NOT NULL, c code);
         CREATE VIEW outer_join AS SELECT c FROM (SELECT) one LEFT JOIN t ON true; CREATE TABLE copied AS TABLE outer_join;
         CREATE FOREIGN DATA WRAPPER w; CREATE SERVER far FOREIGN DATA WRAPPER w;
         CREATE FOREIGN TABLE remote (c int NOT NULL) SERVER far;
         CREATE TABLE split (c int NOT NULL) PARTITION BY LIST (c); CREATE TABLE near PARTITION OF split FOR VALUES IN (1);
         CREATE TABLE base (c int NOT NULL); CREATE SCHEMA other; CREATE TABLE other.heir () INHERITS (base)",
    );
    let required = || {
        project.sync(0);
        let mut tables = project.tables();
        tables.retain(|table| {
            project.columns(table).iter().any(|column| column.ends_with("REQUIRED"))
        });
        tables.iter().map(|table| table.rsplit('.').next().unwrap()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(required(), "heir base split t");
    server.sql("CREATE FOREIGN TABLE other.afar () INHERITS (other.heir) SERVER far");
    assert_eq!(required(), "split t");
    server.sql("CREATE FOREIGN TABLE other.rest PARTITION OF split DEFAULT SERVER far");
    assert_eq!(required(), "t");
}

/// `chunks` is laid out as TimescaleDB's internal schema is.
pub(super) const EXTENDED: &str = "
    CREATE EXTENSION pg_stat_statements; CREATE TABLE metrics (n int);
    CREATE SCHEMA chunks; ALTER EXTENSION pg_stat_statements ADD SCHEMA chunks;
    CREATE TABLE chunks.first () INHERITS (metrics); INSERT INTO chunks.first VALUES (1), (2); ANALYZE metrics, chunks.first";

#[test]
#[ignore = "needs servers"]
fn what_an_extension_owns_is_left_out_unless_it_is_asked_for() {
    let (server, project) = Postgres::create("extended", EXTENDED);
    project.run(&["check"]).exits(0).says("extended: 1 table or view");
    assert_eq!(project.sync(0), "created 3");
    assert_eq!(project.tables(), ["extended.public.metrics"]);
    server.sql("INSERT INTO chunks.first VALUES (3); ANALYZE chunks.first");
    project.sync(0);
    assert_eq!(project.aspect("metrics", "statistics")["rowCount"], 3);

    project.source(
        &server.url,
        "options.include_system = true\nexclude = ['pg_catalog', 'information_schema']",
    );
    assert_eq!(project.sync(0), "created 4, unchanged 3");
    project.source(&server.url, "");
    for _ in 0..2 {
        assert_eq!(project.sync(0), "outOfScope 4, unchanged 3");
    }
}
