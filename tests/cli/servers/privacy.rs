//! Personal data in the types, tables and queries that only a real server has.

use serde_json::json;

use super::{Mysql, Postgres};
use crate::insights::SAMPLED;
use crate::insights::privacy::WITH_VIEWS;

#[test]
#[ignore = "needs servers"]
fn an_inet_column_is_marked_and_shows_no_value_while_an_enum_shows_its_own() {
    let (server, project) = Postgres::create(
        "insights_privacy",
        "CREATE TYPE weather AS ENUM ('Light Rain', 'Sun'); CREATE DOMAIN peer AS inet;
         CREATE TABLE visits (origin inet, hops inet[], relay peer, sky weather);
         INSERT INTO visits SELECT '192.0.2.7', '{192.0.2.8}', '192.0.2.9', 'Light Rain' FROM generate_series(1, 9)",
    );
    project.sync(0);
    project.publish("db");
    assert_eq!(project.marks("visits"), ["hops IP_ADDRESS", "origin IP_ADDRESS"]);

    project.source(&server.url, SAMPLED);
    project.publish("db");
    assert_eq!(
        project.marks("visits"),
        ["hops IP_ADDRESS", "origin IP_ADDRESS", "relay IP_ADDRESS"]
    );
    assert!(!project.stores("192.0.2."));
    let shown = &project.aspect("visits", "data-profile")["fields"]["sky"]["topN"];
    assert_eq!(shown[0]["value"], json!("Light Rain"));
}

#[test]
#[ignore = "needs servers"]
fn no_form_of_a_postgres_view_shows_a_marked_column() {
    let queries = [
        "SELECT to_jsonb(b) ->> 'status' FROM b",
        "SELECT split_part(b::text, ',', 2) FROM b",
        "SELECT to_jsonb(q.whole) ->> 'status' FROM (SELECT b AS whole FROM b) q",
        "SELECT (SELECT row_to_json(x) ->> 'status' FROM b x LIMIT 1) FROM b",
        "WITH c AS (SELECT status AS s FROM b) SELECT (SELECT s FROM c LIMIT 1) FROM b",
        "SELECT (ARRAY(SELECT s FROM b x (i, s, c)))[1] FROM b",
        "SELECT v.x FROM b, LATERAL (VALUES (b.status)) v (x)",
        "SELECT column1 FROM b, LATERAL (VALUES (b.status)) v",
        "WITH RECURSIVE r (x, y) AS (SELECT colour, status FROM b UNION SELECT y, x FROM r) SELECT x FROM r, b",
    ];
    let view = |(at, query)| format!("CREATE VIEW v{at} (kind) AS {query};");
    let (server, project) = Postgres::create(
        "privacy_views",
        &format!(
            "CREATE TABLE b AS SELECT n AS id, 'bankrupt' AS status, 'mauve' AS colour FROM generate_series(1, 20) n;
             CREATE VIEW plain AS SELECT (SELECT x.colour FROM b x WHERE x.status = b.status LIMIT 1) AS kind, count(*) OVER () + 1 AS total FROM b; {}",
            queries.iter().enumerate().map(view).collect::<String>()
        ),
    );
    project.source(&server.url, WITH_VIEWS);
    project.sync(0);
    project.mark("b@status", "OTHER");
    project.publish("db");
    for (at, query) in queries.iter().enumerate() {
        assert_eq!(project.showing(&format!("v{at}"), "nullness"), ["kind"], "{query}");
        assert_eq!(project.showing(&format!("v{at}"), "topN"), [""; 0], "{query}");
    }
    assert_eq!(project.showing("plain", "topN"), ["kind", "total"]);
    assert!(!project.stores("bankrupt"));
}

#[test]
#[ignore = "needs servers"]
fn a_mark_holds_through_inheritance_a_swap_and_a_generated_column_in_postgres() {
    let (server, project) = Postgres::create(
        "privacy_tables",
        "CREATE TABLE par (id int, status text); CREATE TABLE kid (a int, b int, colour text) INHERITS (par);
         INSERT INTO kid SELECT n, 'bankrupt', 1, 1, 'mauve' FROM generate_series(1, 20) n;
         CREATE TABLE base (k int, stage text); CREATE TABLE heir (c int, d int, e int) INHERITS (base);
         INSERT INTO heir SELECT n, 'evicted' FROM generate_series(1, 20) n;
         CREATE TABLE model AS SELECT n, 'arrested' AS outcome FROM generate_series(1, 20) n;
         CREATE TABLE notes (note text, brand text, note_type text GENERATED ALWAYS AS (upper(note)) STORED,
           brand_type text GENERATED ALWAYS AS (upper(brand)) STORED);
         INSERT INTO notes SELECT 'Jane Smith', 'acme' FROM generate_series(1, 20)",
    );
    project.source(&server.url, SAMPLED);
    project.sync(0);
    for column in ["kid@status", "base@stage", "model@outcome", "notes@note"] {
        project.mark(column, "OTHER");
    }
    server
        .sql("ALTER TABLE model RENAME TO model_backup; CREATE TABLE model AS TABLE model_backup");
    project.sync(0);
    project.publish("db");
    assert_eq!(project.showing("model_backup", "numeric"), ["n"]);
    assert_eq!(project.showing("notes", "topN"), ["brand", "brand_type"]);
    assert!(project.stores("mauve"));
    for value in ["bankrupt", "evicted", "arrested", "JANE SMITH"] {
        assert!(!project.stores(value), "{value}");
    }
}

#[test]
#[ignore = "needs servers"]
fn a_mark_holds_through_renames_and_computed_columns_in_mysql_and_mariadb() {
    for server in Mysql::both() {
        let project = server.create(
            "privacy_tables",
            "CREATE TABLE t (id int, status varchar(20), colour varchar(20));
             INSERT INTO t VALUES (1, 'bankrupt', 'mauve'), (2, 'bankrupt', 'mauve');
             CREATE TABLE osc AS SELECT id AS k, 'evicted' AS stage FROM t; CREATE TABLE _osc_new AS SELECT * FROM osc;
             CREATE TABLE g (note varchar(40), email varchar(40), brand varchar(9),
               note_type varchar(40) AS (upper(note)), note_kind varchar(40) AS (concat(note_type, '!')),
               note_class varchar(40) DEFAULT (lower(note)), brand_type varchar(9) AS (upper(brand)),
               login_type varchar(40) AS (substring_index(email, '@', 1)));
             INSERT INTO g (note, email, brand) SELECT 'Jane Smith', 'ann.lee@example.org', 'acme' FROM t",
        );
        project.source(&format!("{}/privacy_tables", server.url), SAMPLED);
        project.sync(0);
        for column in ["t@status", "osc@stage", "g@note"] {
            project.mark(column, "OTHER");
        }
        server.sql(
            "USE privacy_tables; RENAME TABLE osc TO _osc_old, _osc_new TO osc;
             ALTER TABLE t RENAME COLUMN status TO old_status, ADD status varchar(20)",
        );
        project.sync(0);
        project.publish("db");
        assert_eq!(project.showing("t", "topN"), ["colour"]);
        assert_eq!(project.showing("g", "topN"), ["brand", "brand_type"]);
        assert!(project.marks("g").contains(&"login_type EMAIL".into()));
        for value in ["bankrupt", "evicted", "JANE SMITH", "jane smith", "ann.lee"] {
            assert!(!project.stores(value), "{value}");
        }
    }
}
