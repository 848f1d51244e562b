//! Lineage from the SQL that real servers store: their views' definitions, and their statistics.

use serde_json::Value;

use super::{Mysql, Postgres};
use crate::database::{RUNTIME, connect};
use crate::graph::from_sql::column_edges;
use crate::project::Project;

const HISTORY: &str = "insights = { query_history = true }";

#[track_caller]
fn assert_all_followed(report: &Value) {
    assert_eq!(report["runs"][0]["unfollowed"], Value::Null);
}

#[test]
#[ignore = "needs servers"]
fn postgres_views_are_read_as_the_server_rewrites_them() {
    let (_, project) = Postgres::create(
        "lineage_views",
        "CREATE TABLE a (k int PRIMARY KEY, tags text[], doc xml); CREATE TABLE b (x int, y text);
         CREATE VIEW v AS SELECT concat_ws(',', VARIADIC tags) AS joined, xmlelement(name k, y) AS tagged, t.n
         FROM a JOIN b ON x IS NOT DISTINCT FROM k, XMLTABLE('/r' PASSING doc COLUMNS n int PATH '@n') t",
    );
    assert_all_followed(&project.json(&["sync"]));
    assert_eq!(
        column_edges(&project, "db"),
        [
            "a.doc TRANSFORM v.n",
            "a.k INDIRECT v",
            "a.tags TRANSFORM v.joined",
            "b.x INDIRECT v",
            "b.y TRANSFORM v.tagged"
        ]
    );
    project.publish("db");
    assert_eq!(project.stored(), ["b(x) -> a(k) QUERY_HISTORY"]);
}

#[test]
#[ignore = "needs servers"]
fn mysql_views_are_read_as_the_server_rewrites_them() {
    for server in Mysql::both() {
        let project = server.create(
            "lineage_views",
            "CREATE TABLE a (k int PRIMARY KEY, s text, doc json, FULLTEXT (s)); CREATE TABLE b (x int, y int);
             CREATE VIEW v AS SELECT CAST(y AS CHAR) AS shown, MATCH (s) AGAINST ('a') AS score, t.n
             FROM a JOIN b ON x = k, JSON_TABLE(doc, '$[*]' COLUMNS (n int PATH '$.n')) t
             WHERE NOT EXISTS (SELECT 1 FROM b other WHERE other.x > 9)",
        );
        assert_all_followed(&project.json(&["sync"]));
        assert_eq!(
            column_edges(&project, "db"),
            [
                "a.doc TRANSFORM v.n",
                "a.k INDIRECT v",
                "a.s TRANSFORM v.score",
                "b.x INDIRECT v",
                "b.y TRANSFORM v.shown"
            ]
        );
        project.publish("db");
        assert_eq!(project.stored(), ["b(x) -> a(k) QUERY_HISTORY"]);
    }
}

/// Pushes a server's own tables and views, which no connector reports, and checks that all are followed.
fn follow_system_views(lines: &str) {
    let project = Project::empty();
    project.write("catalog.toml", "[sources.own]\nconnector = 'push'\n");
    project.write("push.jsonl", format!("{lines}\n"));
    assert_all_followed(&project.json(&["import", "--source", "own", "push.jsonl"]));
    assert!(column_edges(&project, "own").len() > 1000);
}

#[test]
#[ignore = "needs servers"]
fn every_system_view_of_postgres_is_followed() {
    let (server, _) = Postgres::create("lineage_system", "");
    let sql = "
        SELECT string_agg(jsonb_strip_nulls(jsonb_build_object('entry', jsonb_build_object(
          'name', format('databases/d/schemas/%s/tables/%s', relnamespace::regnamespace, relname), 'entryType', 'table',
          'aspects', jsonb_build_object(
            'schema', jsonb_build_object('data', jsonb_build_object('fields', (
              SELECT jsonb_agg(jsonb_build_object('name', attname, 'dataType', 'any', 'metadataType', 'OTHER') ORDER BY attnum)
              FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0))),
            'view-definition', CASE relkind WHEN 'v' THEN
              jsonb_build_object('data', jsonb_build_object('sql', pg_get_viewdef(c.oid), 'dialect', 'postgresql')) END
          ))))::text, E'\\n')
        FROM pg_class c WHERE relkind IN ('r', 'v')";
    let client = connect(&server.url);
    follow_system_views(RUNTIME.block_on(client.query_one(sql, &[])).unwrap().get(0));
}

#[test]
#[ignore = "needs servers"]
fn every_system_view_of_mysql_and_mariadb_is_followed() {
    let sql = r#"
        SET group_concat_max_len = 1 << 26;
        SELECT group_concat(concat(
          '{"entry": {"entryType": "table", "name": "databases/', c.s, '/tables/', c.t,
          '", "aspects": {"schema": {"data": {"fields": [', fields, ']}}',
          coalesce(concat(', "view-definition": {"data": {"dialect": "mysql", "sql": ', json_quote(view_definition), '}}'), ''),
          '}}}') SEPARATOR '\n')
        FROM (SELECT table_schema s, table_name t, group_concat(
                '{"dataType": "any", "metadataType": "OTHER", "name": ', json_quote(column_name), '}' ORDER BY ordinal_position) fields
              FROM information_schema.columns
              WHERE table_schema IN ('sys', 'mysql', 'information_schema', 'performance_schema') GROUP BY 1, 2) c
        LEFT JOIN information_schema.views ON table_schema = c.s AND table_name = c.t AND c.s IN ('sys', 'mysql')"#;
    for server in Mysql::both() {
        follow_system_views(&server.sql(sql));
    }
}

const LOADED: &str = "CREATE TABLE a (k int PRIMARY KEY, n int); CREATE TABLE b (x int, y int); CREATE TABLE c (p int, q int, r int);";

#[test]
#[ignore = "needs servers"]
fn postgres_statistics_give_lineage_through_temporary_and_renamed_tables() {
    let (server, project) = Postgres::create(
        "lineage_history",
        &format!("{LOADED} CREATE EXTENSION pg_stat_statements"),
    );
    for statement in [
        "CREATE TEMP TABLE t (k int, total int)",
        "INSERT INTO t SELECT k, sum(n) FROM a WHERE n <> 7654321 GROUP BY k",
        "MERGE INTO b USING t ON x = k WHEN MATCHED THEN UPDATE SET y = total",
        "CREATE TABLE fresh AS SELECT x AS p, 7654321 AS q, 0 AS r FROM b",
        "DROP TABLE c",
        "ALTER TABLE fresh RENAME TO c",
    ] {
        server.sql(statement);
    }
    project.source(&server.url, HISTORY);
    project.sync(0);
    let expected = ["a.k INDIRECT b", "a.n AGGREGATE b.y", "b.x COPY c.p"];
    project.publish("db");
    assert_eq!(column_edges(&project, "db"), expected);
    assert!(!project.stores("7654321"));

    server.sql("SELECT pg_stat_statements_reset(0, (SELECT oid FROM pg_database WHERE datname = current_database()), 0)");
    project.publish("db");
    assert_eq!(column_edges(&project, "db"), expected);
    project.source(&server.url, "insights = { query_history = true, history_retention = '1ms' }");
    project.publish("db");
    assert_eq!(column_edges(&project, "db"), [""; 0]);
}

#[test]
#[ignore = "needs servers"]
fn mysql_digests_give_lineage() {
    for server in Mysql::both() {
        let project = server.create("lineage_history", LOADED);
        let url = format!("{}/lineage_history", server.url);
        project.source(&url, HISTORY);
        project.sync(0);
        let user = Mysql { url, ..server };
        user.sql("UPDATE a, b SET y = CAST(n AS DECIMAL(10,2)) WHERE x = k");
        user.sql("INSERT INTO c SELECT 1, 2, y FROM b LOCK IN SHARE MODE");
        project.publish("db");
        assert_eq!(
            column_edges(&project, "db"),
            ["a.k INDIRECT b", "a.n TRANSFORM b.y", "b.y COPY c.r"]
        );
        assert_eq!(project.stored(), ["b(x) -> a(k) QUERY_HISTORY"]);
    }
}
