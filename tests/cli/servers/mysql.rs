//! MySQL and MariaDB. Every test runs on both.

use serde_json::{Value, json};

use super::{Mysql, as_user, setting};
use crate::project::Project;

#[test]
#[ignore = "needs servers"]
fn a_login_with_only_select_gets_tables_keys_and_views() {
    for server in Mysql::both() {
        let project = server.create(
            "whole",
            "CREATE TABLE parent (a int, b int, boss int, PRIMARY KEY (a, b), UNIQUE KEY by_b (b), FOREIGN KEY (boss) REFERENCES parent (b)) COMMENT 'Ölçü';
             CREATE DATABASE whole_other; CREATE TABLE whole_other.far (id int PRIMARY KEY);
             CREATE TABLE child (id int AUTO_INCREMENT PRIMARY KEY COMMENT 'Its key', x int, y int, far int,
                                 FOREIGN KEY (x, y) REFERENCES parent (a, b), FOREIGN KEY (far) REFERENCES whole_other.far (id));
             CREATE TABLE Z_hit (d int) PARTITION BY HASH (d) PARTITIONS 3;
             CREATE VIEW v AS SELECT x FROM child;
             CREATE USER whole_reader IDENTIFIED BY 'x'; GRANT SELECT ON `whole%`.* TO whole_reader",
        );
        project.source(&as_user(&server.url, "whole_reader:x"), "");
        project.run(&["check"]).exits(0).says("database whole: 4 tables and views");
        project.run(&["sync"]).exits(0).says("grant it SHOW VIEW");
        assert_eq!(
            project.tables(),
            ["whole.Z_hit", "whole.child", "whole.parent", "whole.v", "whole_other.far"]
        );
        let joins = [
            "whole.child(far) -> whole_other.far(id)",
            "whole.child(x,y) -> whole.parent(a,b)",
            "whole.parent(boss) -> whole.parent(b)",
        ];
        assert_eq!(project.joins(), joins.map(String::from).into());
        let schema = project.aspect("parent", "schema");
        assert_eq!(
            (&schema["primaryKey"]["fields"], &schema["uniqueConstraints"]),
            (&json!(["a", "b"]), &json!([{"fields": ["b"], "name": "by_b"}]))
        );
        assert_eq!(
            (project.description("parent").unwrap(), project.description("child@id").unwrap()),
            ("Ölçü".into(), "Its key".into())
        );
        assert_eq!(project.description("v"), None);
        assert_eq!(
            project.aspect("Z_hit", "partitioning"),
            json!({"strategy": "hash", "fields": ["d"], "expression": "HASH (`d`)"})
        );
        assert_eq!(project.aspect("child", "statistics")["rowCount"], 0);
        assert_eq!(
            project.json(&["show", "v"])["entrySource"]["system"],
            if server.is_mariadb { "mariadb" } else { "mysql" }
        );

        server.sql("GRANT SHOW VIEW ON `whole%`.* TO whole_reader");
        project.run(&["sync"]).exits(0).never_says("warning");
        assert!(
            project.aspect("v", "view-definition")["sql"].as_str().unwrap().contains("`child`")
        );
        assert_eq!(project.aspect("v", "properties")["owner"], "test@127.0.0.1");
        assert_eq!(project.dependencies(), ["whole.v -> whole.child"]);
        assert_eq!(project.sync(0), "unchanged 7");
    }
}

#[test]
#[ignore = "needs servers"]
fn names_that_differ_only_in_case_stay_apart() {
    for server in Mysql::both() {
        let project = server.create("Shop", "CREATE DATABASE shop; CREATE TABLE Shop.t (a int); CREATE TABLE shop.t (b int); CREATE TABLE shop.T (c int)");
        project.sync(0);
        assert_eq!(project.tables(), ["Shop.t"]);
        project.source(&server.url, "include = ['?hop']");
        project.sync(0);
        for (table, column) in [("Shop.t", "a"), ("shop.t", "b"), ("shop.T", "c")] {
            let columns = project.columns(table);
            assert!(columns.len() == 1 && columns[0].starts_with(column), "{table}: {columns:?}");
        }
    }
}

#[test]
#[ignore = "needs servers"]
fn defaults_and_types_keep_their_meaning() {
    for server in Mysql::both() {
        let project = server.create(
            "spelling",
            "CREATE TABLE defaults (ts datetime DEFAULT CURRENT_TIMESTAMP, s varchar(8) DEFAULT 'NULL', n int DEFAULT NULL,
                                    q varchar(8) DEFAULT 'it''s', e varchar(8) NOT NULL DEFAULT '', i int DEFAULT 5);
             CREATE TABLE types (a int unsigned, b bigint unsigned, c boolean, d bit(8), e enum('a,b','it''s','x)','unsigned'))",
        );
        project.sync(0);
        let all = |table, key: &str| -> Value {
            project.aspect(table, "schema")["fields"]
                .as_array()
                .unwrap()
                .iter()
                .map(|field| field[key].clone())
                .collect()
        };
        let now = if server.is_mariadb { "current_timestamp()" } else { "CURRENT_TIMESTAMP" };
        assert_eq!(
            all("defaults", "defaultValue"),
            json!([now, "'NULL'", null, "'it''s'", "''", "5"])
        );
        let [a, b] = if server.is_mariadb {
            ["int(10) unsigned", "bigint(20) unsigned"]
        } else {
            ["int unsigned", "bigint unsigned"]
        };
        assert_eq!(
            all("types", "dataType"),
            json!([a, b, "tinyint(1)", "bit(8)", "enum('a,b','it''s','x)','unsigned')"])
        );
        assert_eq!(
            all("types", "metadataType"),
            json!(["NUMBER", "NUMBER", "BOOLEAN", "BYTES", "STRING"])
        );
        assert_eq!(
            all("types", "annotations")[4],
            json!({"enumValues": r#"["a,b","it's","x)","unsigned"]"#})
        );
    }
}

#[test]
#[ignore = "needs servers"]
fn a_revoked_grant_is_not_read_as_a_dropped_table() {
    for server in Mysql::both() {
        let project = server.create(
            "grants",
            "CREATE TABLE kept (x int); CREATE TABLE hidden (x int); CREATE TABLE `drop``ped` (x int); CREATE USER grants_reader IDENTIFIED BY 'x';
             GRANT SELECT ON kept TO grants_reader; GRANT SELECT ON hidden TO grants_reader; GRANT SELECT ON `drop``ped` TO grants_reader;
             CREATE DATABASE grantsb; CREATE TABLE grantsb.t (x int); GRANT SELECT ON grantsb.* TO grants_reader;
             CREATE DATABASE grantsc; CREATE TABLE grantsc.t (x int); GRANT SELECT ON grantsc.* TO grants_reader",
        );
        project.source(&as_user(&server.url, "grants_reader:x"), "");
        project.sync(0);
        server.sql("USE grants; REVOKE SELECT ON hidden FROM grants_reader; DROP TABLE `drop``ped`; REVOKE SELECT ON grantsb.* FROM grants_reader; DROP DATABASE grantsc");
        assert_eq!(project.sync(3), "removed 3, unchanged 2, unreadable 3");
        assert_eq!(project.tables(), ["grants.hidden", "grants.kept", "grantsb.t"]);
    }
}

#[test]
#[ignore = "needs servers"]
fn a_broken_view_keeps_its_columns_and_spares_the_rest() {
    for server in Mysql::both() {
        let project = server.create(
            "broken",
            "CREATE TABLE t (x int); CREATE TABLE w (x int); CREATE VIEW v AS SELECT x FROM t",
        );
        project.sync(0);
        server.sql("DROP TABLE broken.t");
        project.run(&["sync"]).exits(3).says("db.broken.v: its schema can't be read");
        assert_eq!(
            (project.tables(), project.columns("v").len()),
            (vec!["broken.v".into(), "broken.w".into()], 1)
        );
    }
}

#[test]
#[ignore = "needs servers"]
fn awkward_passwords_work_and_a_wrong_one_gives_one_message() {
    for server in Mysql::both() {
        let project = server.create(
            "logins",
            "CREATE USER odd IDENTIFIED BY 'p@ss%41$'; GRANT SELECT ON logins.* TO odd",
        );
        let url = as_user(&format!("{}/logins", server.url), "odd");
        project.source(&url, "password = 'p@ss%41$'\ntls.mode = 'disable'");
        project.sync(0);
        project.source(&url, "password = 'p@ssed'");
        assert_eq!(
            project
                .run(&["sync"])
                .exits(1)
                .says("Access denied for user 'odd'")
                .never_says("p@ss")
                .err
                .lines()
                .count(),
            1
        );
        Project::of(&format!("{}/missing", server.url))
            .run(&["sync"])
            .exits(1)
            .says("Unknown database 'missing'");
    }
}

#[test]
#[ignore = "needs servers"]
fn a_connector_cannot_write() {
    for server in Mysql::both() {
        let project = server.create(
            "guarded",
            "CREATE TABLE t (x int); INSERT INTO t VALUES (1); CREATE FUNCTION wipe() RETURNS int DETERMINISTIC BEGIN DELETE FROM t; RETURN 1; END",
        );
        let attempt = |statement: &str| {
            project.script(
                json!([{"sql": [null, statement]}]),
                &format!("url = '{}/guarded'", server.url),
            );
            project.run(&["sync"])
        };
        let file = format!("{}written", server.sql("SELECT @@secure_file_priv"));
        for statement in [
            "DROP TABLE t",
            "SET SESSION TRANSACTION READ WRITE",
            "SELECT wipe()",
            "explain analyze select wipe()",
            "explain format=traditional delete from t",
            &format!("SELECT x FROM t INTO OUTFILE '{file}'"),
        ] {
            attempt(statement).exits(1).says("tried to write");
        }
        attempt("SELECT 1; DROP TABLE t").says("error: ");
        // Whatever the server answers, the checks below find the row kept and no file.
        attempt("explain format=traditional select * from (select wipe()) wiped");
        attempt(&format!("explain format=traditional select x from t into outfile '{file}'"));
        attempt("SELECT x FROM t").exits(0).says("cells: 1");
        assert!(!std::path::Path::new(&file).exists());
    }
}

#[test]
#[ignore = "needs servers"]
fn key_partitions_expressions_and_column_grants_are_read_rightly() {
    for server in Mysql::both() {
        let project = server.create(
            "quirks",
            "CREATE TABLE keyed (id int PRIMARY KEY) PARTITION BY KEY () PARTITIONS 2;
             CREATE TABLE t (a varchar(9) DEFAULT (concat('ü', 'x')), b int);
             CREATE USER quirks_reader IDENTIFIED BY 'x'; GRANT SELECT (a) ON t TO quirks_reader",
        );
        project.sync(0);
        assert_eq!(project.aspect("keyed", "statistics")["partitionCount"], 2);
        assert!(project.columns("t")[0].contains("'ü'"), "{:?}", project.columns("t"));
        project.source(
            &as_user(&format!("{}/quirks", server.url), "quirks_reader:x"),
            "exclude = ['keyed']",
        );
        project.run(&["sync"]).exits(0).says("only some columns of quirks.t");
        assert_eq!(project.columns("t").len(), 2);
    }
}

#[test]
#[ignore = "needs servers"]
fn columns_that_a_role_no_longer_shows_are_kept() {
    for server in Mysql::both() {
        let to = if server.is_mariadb { "FOR" } else { "TO" };
        let project = server.create(
            "roles",
            &format!(
                "CREATE TABLE t (a int, b int, c int); CREATE TABLE whole (a int, b int); CREATE VIEW v AS SELECT a, b FROM t;
                 CREATE ROLE analyst; CREATE USER roles_reader IDENTIFIED BY 'x'; GRANT analyst TO roles_reader;
                 SET DEFAULT ROLE analyst {to} roles_reader; GRANT SHOW VIEW ON roles.* TO analyst;
                 GRANT SELECT ON t TO analyst; GRANT SELECT ON whole TO analyst; GRANT SELECT ON v TO analyst"
            ),
        );
        project.source(&as_user(&format!("{}/roles", server.url), "roles_reader:x"), "");
        project.sync(0);
        server.sql(
            "USE roles; REVOKE SELECT ON t FROM analyst; GRANT SELECT (a, b) ON t TO analyst;
             REVOKE SELECT ON v FROM analyst; GRANT SELECT (a) ON v TO analyst; ALTER TABLE whole DROP b",
        );
        let widths = || ["t", "v", "whole"].map(|table| project.columns(table).len());
        project
            .run(&["sync"])
            .exits(0)
            .says("only some columns of roles.t")
            .says("only some columns of roles.v")
            .never_says("roles.whole");
        assert_eq!(widths(), [3, 2, 1]);

        // This right shows every column, though it lets none be read.
        server.sql("GRANT REFERENCES ON roles.* TO analyst; ALTER TABLE roles.t DROP c");
        project.run(&["sync"]).exits(0).never_says("only some columns");
        assert_eq!(widths(), [2, 2, 1]);
    }
}

#[test]
#[ignore = "needs servers"]
fn partition_keys_are_read_however_the_server_spells_them() {
    let old = Mysql { url: setting("TEST_MYSQL_57"), is_mariadb: false };
    for server in Mysql::both().into_iter().chain([old]) {
        let project = server.create(
            "partition_keys",
            "CREATE TABLE ranged (year int, Made date) PARTITION BY RANGE (YEAR(made)) (PARTITION p VALUES LESS THAN MAXVALUE);
             CREATE TABLE hashed (id int, user_id int, `o``dd one` int) PARTITION BY HASH (user_id + `o``dd one`);
             CREATE TABLE keyed (x int, id int PRIMARY KEY) PARTITION BY KEY ()",
        );
        project.sync(0);
        assert_eq!(
            ["ranged", "hashed", "keyed"]
                .map(|table| project.aspect(table, "partitioning")["fields"].take()),
            [json!(["Made"]), json!(["user_id", "o`dd one"]), json!(["id"])]
        );
    }
}
