//! Marking personal data, and showing only the sampled values that are plainly safe.

use serde_json::{Value, json};

use super::{SAMPLED, rows, synced};
use crate::project::Project;

pub(crate) const WITH_VIEWS: &str = "insights = { sample_rows = 100, sample_views = true }";

impl Project {
    #[track_caller]
    pub(crate) fn mark(&self, column: &str, kind: &str) {
        self.run(&["aspect", "set", column, "sensitivity", &json!({"kind": kind}).to_string()])
            .exits(0);
    }

    /// The columns of which a table's published profile has this part, such as `topN`.
    pub(crate) fn showing(&self, table: &str, part: &str) -> Vec<String> {
        let profile = self.aspect(table, "data-profile");
        let fields = profile["fields"].as_object().unwrap().iter();
        let mut names: Vec<String> =
            fields.filter(|(_, own)| !own[part].is_null()).map(|(name, _)| name.clone()).collect();
        names.sort();
        names
    }

    /// Each marked column of a table, as `column KIND`.
    pub(crate) fn marks(&self, table: &str) -> Vec<String> {
        let entry = self.json(&["show", table]);
        let mark = |(key, aspect): (&String, &Value)| {
            let column = key.split_once("sensitivity@Schema.")?.1;
            Some(format!("{column} {}", aspect["data"]["kind"].as_str()?))
        };
        let mut marks: Vec<String> =
            entry["aspects"].as_object().unwrap().iter().filter_map(mark).collect();
        marks.sort();
        marks
    }
}

/// A published project whose table has 60 rows. Each column is a declaration and its value in row `n`.
fn published(table: &str, columns: &[(&str, &str)]) -> Project {
    let (declared, values): (Vec<&str>, Vec<&str>) = columns.iter().copied().unzip();
    let filled = rows(table, 60, &values.join(", "));
    let project =
        synced(&format!("CREATE TABLE {table} ({}); {filled}", declared.join(", ")), SAMPLED);
    project.publish("db");
    project
}

#[test]
fn a_text_shows_only_in_a_column_of_codes_or_categories() {
    let name = "iif(n % 2, 'Ann Lovelace', 'Bob Turing')";
    let project = published(
        "tickets",
        &[
            ("full_name TEXT", name),
            ("assignee TEXT", name),
            ("head_of_state TEXT", name),
            ("source TEXT", name),
            ("created_by TEXT", "iif(n % 2, 'alovelace', 'bturing')"),
            ("approved_by TEXT", "iif(n % 2, 'AL', 'BT')"),
            ("sachbearbeiter TEXT", "iif(n % 2, '山田', 'Al')"),
            ("body TEXT", "iif(n % 9, 'thanks ' || n, 'card 4111 1111 1111 1111 declined')"),
            ("contact TEXT", "iif(n % 9, 'desk ' || n, '07700900120')"),
            ("BillingPostalCode TEXT", "iif(n % 2, 'EH4 1HH', 'T6G 2C7')"),
            ("door_access_code TEXT", "iif(n % 2, 'K7Q2', 'P0X9')"),
            (
                "state TEXT",
                "iif(n % 2, 'Lovelace rang about her loan, and is to be called back', 'x')",
            ),
            ("status TEXT", "iif(n % 2, 'In progress', 'Won''t fix')"),
            ("BillingCountry TEXT", "iif(n % 2, 'United Kingdom', 'Canada')"),
            ("t_orderpriority TEXT", "iif(n % 2, '1-URGENT', '5-LOW')"),
            ("error_code TEXT", "iif(n % 2, 'E_TIMEOUT', 'E404')"),
            ("c1 TEXT", "iif(n % 2, 'Open', 'closed')"),
            ("c2 TEXT", "iif(n % 2, 'Y', 'N')"),
            ("solved BOOLEAN", "n % 2"),
        ],
    );
    let safe = ["BillingCountry", "c1", "c2", "error_code", "solved", "status", "t_orderpriority"];
    assert_eq!(project.showing("tickets", "topN"), safe);
    for value in ["ovelace", "uring", "山田", "4111 1111", "07700900120", "EH4 1HH", "K7Q2"] {
        assert!(!project.stores(value), "{value}");
    }
}

#[test]
fn a_range_shows_only_of_a_quantity_a_key_or_an_events_time() {
    let day = "date('1961-03-01', n || ' days')";
    let project = published(
        "staff",
        &[
            ("id INTEGER PRIMARY KEY", "n + 20000"),
            ("contact INT", "7700900120 + n % 3"),
            ("citizen_id INT", "219099990 + n"),
            ("salary INT", "61234 + n % 2"),
            ("gehalt REAL", "5123.5 + n"),
            ("y REAL", "51.50135 + n"),
            ("geboren DATE", day),
            ("hired DATE", day),
            ("seen TIMESTAMP", "datetime('2024-01-01', n || ' seconds')"),
            ("sales_total INT", "90000000 + n"),
            ("grade INT", "n % 3"),
            ("minit TEXT", "iif(n % 2, 'A', 'Q')"),
        ],
    );
    assert_eq!(project.showing("staff", "numeric"), ["grade", "id", "sales_total"]);
    assert_eq!(project.showing("staff", "datetime"), ["hired", "seen"]);
    assert_eq!(project.showing("staff", "topN"), ["grade"]);
    for value in ["770090012", "21909999", "61234", "5124.5", "52.50135"] {
        assert!(!project.stores(value), "{value}");
    }
    let columns = [("cp INT", "75001 + n"), ("built INT", "1950 + n"), ("x REAL", "n / 7.0")];
    assert_eq!(published("depots", &columns).showing("depots", "numeric"), ["built", "x"]);
}

#[test]
fn a_tables_name_can_make_its_numbers_and_categories_private() {
    let id = ("employee_id INT", "n");
    let salaries = [id, ("amount INT", "61234 + n"), ("currency TEXT", "'EUR'")];
    let project = published("salaries", &salaries);
    assert_eq!(project.showing("salaries", "numeric"), ["employee_id"]);
    assert_eq!(project.showing("salaries", "topN"), ["currency"]);
    for (table, private) in [
        ("user_locations", ("x REAL", "51.5 + n / 1000.0")),
        ("login_codes", ("code INT", "90000 + n * 1000")),
        ("challenges", ("code INT", "90000 + n * 1000")),
        ("employees", ("hourly_rate REAL", "20.5 + n")),
        ("diagnoses", ("category TEXT", "iif(n % 2, 'Asthma', 'Diabetes')")),
        ("patients", ("condition TEXT", "iif(n % 2, 'Asthma', 'Diabetes')")),
        ("customers", ("is_pregnant BOOLEAN", "n % 2")),
        ("orders", ("gift_card_code TEXT", "iif(n % 2, 'K7Q2', 'P0X9')")),
    ] {
        let project = published(table, &[id, private]);
        assert_eq!(project.showing(table, "numeric"), ["employee_id"], "{table}");
        assert!(project.showing(table, "topN").is_empty(), "{table}");
    }
}

#[test]
fn codes_show_as_applications_spell_them() {
    let columns = [
        ("action TEXT", "iif(n % 2, 'Create', 'Update')"),
        ("currencycode TEXT", "iif(n % 2, 'USD', 'EUR')"),
        ("error_code TEXT", "10001 + n % 2"),
        ("event_name TEXT", "iif(n % 2, 'order.created', 'order.paid')"),
        ("health_status TEXT", "iif(n % 2, 'degraded', 'healthy')"),
        ("payment_provider TEXT", "iif(n % 2, 'stripe', 'paypal')"),
        ("source TEXT", "iif(n % 2, 'Web', 'Store')"),
        ("status_code INT", "1000 * (1 + n % 3)"),
    ];
    let names = columns.map(|(declared, _)| declared.split(' ').next().unwrap());
    assert_eq!(published("orders", &columns).showing("orders", "topN"), names);
}

#[test]
fn columns_are_marked_by_what_they_hold_and_not_by_how_they_sound() {
    let project = synced(
        &format!(
            "PRAGMA foreign_keys = OFF;
             CREATE TABLE taxes (id INTEGER PRIMARY KEY); CREATE TABLE accounts (username TEXT PRIMARY KEY);
             CREATE TABLE t (tax_identification_number TEXT, user_real_name TEXT, pass_crypt TEXT, origin TEXT,
               opened_by TEXT REFERENCES accounts, tax_id INT REFERENCES taxes, app_version TEXT, logo TEXT);
             CREATE TABLE vendors (tax_id TEXT); {}",
            rows("t", 20, "'a', 'b', 'c', '192.0.2.7/32', 'd', 1, '1.4.2.17', 'logo@2x.png'")
        ),
        SAMPLED,
    );
    project.publish("db");
    let expected = [
        "opened_by PERSON_NAME",
        "origin IP_ADDRESS",
        "pass_crypt CREDENTIAL",
        "tax_identification_number NATIONAL_ID",
        "user_real_name PERSON_NAME",
    ];
    assert_eq!(project.marks("t"), expected);
    assert_eq!(project.marks("vendors"), ["tax_id NATIONAL_ID"]);
}

#[test]
fn personal_columns_show_no_values_and_a_person_has_the_last_word() {
    let filled = rows(
        "t",
        40,
        "'name' || (n % 2), 'who' || (n % 4) || '@example.org', 4111111111111111, 'red', 'row ' || n",
    );
    let project = synced(
        &format!("CREATE TABLE t (Phone TEXT, c1 TEXT, c2 INT, colour TEXT, note TEXT); {filled}"),
        SAMPLED,
    );
    project.publish("db");
    for value in ["name1", "@example.org", "4111111111111111", "row 7"] {
        assert!(!project.stores(value), "{value}");
    }
    assert!(project.stores("\"red\""));
    let fields = || project.aspect("t", "data-profile")["fields"].take();
    assert_eq!(fields()["c2"], json!({"nullness": 0.0, "uniqueness": 0.025}));
    for kind in ["PHONE", "EMAIL", "PAYMENT_CARD"] {
        assert_eq!(project.search(&format!("aspect:sensitivity.kind={kind}")), ["t"]);
    }

    project
        .run(&["aspect", "rm", "t@Phone", "sensitivity"])
        .exits(1)
        .says(r#"set it to {"kind": "NONE"}"#);
    project.mark("t@Phone", "NONE");
    project.mark("t@colour", "OTHER");
    assert!(!project.export().contains("\"red\""));
    project.publish("db");
    assert_eq!(
        (&fields()["Phone"]["topN"][0]["value"], &fields()["colour"]["topN"]),
        (&json!("name0"), &Value::Null)
    );
    assert_eq!(project.search("aspect:sensitivity.kind=PHONE"), [] as [String; 0]);
    project.run(&["history", "t", "--json"]).never_says("name0").never_says("\"red\"");
}

#[test]
fn a_views_columns_are_as_personal_as_those_it_makes_them_from() {
    let project = synced(
        &format!(
            "CREATE TABLE t (surname TEXT, colour TEXT); {}
             CREATE VIEW v (who, shout, hue, n) AS SELECT surname, 'Hi ' || x.surname, colour, count(surname) OVER () FROM t x;
             CREATE VIEW above AS WITH c AS (SELECT * FROM v) SELECT 'nobody' AS w, 'none' AS shade_type UNION ALL SELECT who, hue FROM c",
            rows("t", 20, "'Smith', 'mauve'")
        ),
        "insights = { sample_rows = 100, sample_views = true }",
    );
    project.publish("db");
    assert!(!project.stores("Smith"));
    assert_eq!(project.aspect("v", "data-profile")["fields"]["n"]["numeric"]["max"], 20.0);
    assert_eq!(
        project.aspect("above", "data-profile")["fields"]["shade_type"]["topN"][0]["value"],
        "mauve"
    );

    project.mark("t@colour", "OTHER");
    assert!(!project.export().contains("mauve"));
    assert!(!project.aspect("t", "queries").to_string().contains("colour"));
}

#[test]
fn a_view_shows_no_value_that_could_come_from_a_marked_column() {
    let project = synced(
        &format!(
            "CREATE TABLE t (id INT, status TEXT); {}
             CREATE VIEW nested AS SELECT (SELECT x.status FROM t x WHERE x.id = t.id) AS kind FROM t;
             CREATE VIEW opaque AS SELECT value AS kind FROM t, json_each(json_array(status))",
            rows("t", 20, "n, 'bankrupt'")
        ),
        WITH_VIEWS,
    );
    project.mark("t@status", "OTHER");
    project.publish("db");
    for view in ["nested", "opaque"] {
        assert_eq!(project.aspect(view, "data-profile")["fields"]["kind"]["nullness"], 0.0);
    }
    assert!(!project.stores("bankrupt"));
}

#[test]
fn no_value_shows_while_a_mark_has_lost_its_column() {
    let project = synced(
        &format!(
            "CREATE TABLE t (note TEXT, colour TEXT, total INT); {} CREATE VIEW v (kind) AS SELECT note FROM t",
            rows("t", 20, "'bankrupt', 'mauve', 987654")
        ),
        WITH_VIEWS,
    );
    project.mark("t@note", "OTHER");
    project.publish("db");
    project.run(&["export"]).says("mauve").says("987654");

    project.sql("ALTER TABLE t RENAME note TO status");
    project.sync(0);
    project.run(&["export"]).never_says("mauve").never_says("987654");
    project.run(&["insights", "db", "--publish"]).says(
        "no longer has note, which a person marked as personal, so none of its values is shown",
    );
    project.run(&["insights", "t", "--json"]).never_says("bankrupt").never_says("987654");
    project.run(&["export"]).never_says("mauve").never_says("987654");
    assert!(!project.stores("bankrupt"));

    project.run(&["curation", "move", "t@note", "t@status"]).exits(0);
    project.publish("db");
    project.run(&["export"]).says("mauve").never_says("bankrupt");

    project.sql("DROP VIEW v; ALTER TABLE t DROP status");
    project.sync(0);
    project.run(&["insights", "t"]).says("tributary purge db.main.t --removed").never_says("mauve");
    project.run(&["purge", "db.main.t", "--removed", "--yes"]).exits(0);
    project.run(&["insights", "t"]).says("mauve");
}

#[test]
fn a_mark_holds_for_a_table_that_may_be_its_own_under_a_new_name() {
    let columns = [("id INT", "n"), ("status TEXT", "'bankrupt'"), ("colour TEXT", "'mauve'")];
    // The old table is removed, or the guard holds it back.
    for (flags, code) in [(&["--allow-mass-delete"][..], 0), (&[], 3)] {
        let project = published("cases", &columns);
        project.mark("cases@status", "OTHER");
        project.sql("ALTER TABLE cases RENAME TO files; CREATE TABLE jobs AS SELECT 'running' AS status, 1 AS attempt FROM files");
        project.sync_with(flags, code);
        project.run(&["insights", "db", "--publish"]).exits(code);
        assert_eq!(project.marks("files"), ["status OTHER"]);
        project.run(&["export"]).says("mauve").says("running").never_says("bankrupt");
    }
}

#[test]
fn a_mark_hides_the_same_column_in_copies_of_its_table() {
    let project = synced(
        &format!(
            "CREATE TABLE t (id INT, status TEXT, colour TEXT, total INT); {}
             CREATE TABLE backup AS SELECT id, status, colour, 1 AS batch FROM t;
             CREATE TABLE part AS SELECT id, status FROM t;
             CREATE VIEW above AS SELECT status AS kind FROM backup;
             CREATE TABLE jobs AS SELECT id, 'running' AS status, 1 AS attempt FROM t",
            rows("t", 20, "n, 'bankrupt', 'mauve', n")
        ),
        WITH_VIEWS,
    );
    project.publish("db");
    assert_eq!(project.showing("above", "topN"), ["kind"]);
    project.mark("t@status", "OTHER");
    project.run(&["export"]).says("running").never_says("bankrupt");

    project.sql("ALTER TABLE t RENAME TO t_old; CREATE TABLE t AS SELECT * FROM t_old");
    project.sync(0);
    project.run(&["insights", "t_old", "--json"]).says("mauve").never_says("bankrupt");
    project.publish("db");
    project.run(&["export"]).says("running").never_says("bankrupt");
    assert_eq!(project.showing("t_old", "topN"), ["colour"]);

    project.sql("DROP TABLE t");
    project.sync(0);
    project.publish("db");
    project.run(&["export"]).never_says("bankrupt");

    project.mark("part@status", "NONE");
    project.publish("db");
    assert_eq!(project.showing("part", "topN"), ["status"]);
}

#[test]
fn a_generated_column_of_unknown_inputs_shows_no_more_than_any_column() {
    let project = synced(
        &format!(
            "CREATE TABLE t (status TEXT, loud_status TEXT AS (upper(status))); {}",
            rows("t", 20, "'bankrupt'")
        ),
        SAMPLED,
    );
    project.publish("db");
    assert_eq!(project.showing("t", "topN"), ["loud_status", "status"]);
    project.mark("t@status", "OTHER");
    project.run(&["export"]).never_says("BANKRUPT");
}

#[test]
fn a_views_alias_reveals_nothing_that_its_table_hides() {
    let project = synced(
        &format!(
            "CREATE TABLE t (assignee TEXT, religion TEXT, annual_pay INT, status TEXT, price INT); {}
             CREATE VIEW v AS SELECT assignee AS status, religion AS kind, annual_pay AS total, status AS state, price * 2 AS amount FROM t;
             CREATE VIEW mixed AS SELECT state FROM v UNION ALL SELECT status FROM v",
            rows("t", 20, "iif(n % 2, 'Ann Lee', 'Bob Ray'), 'Jewish', 61234 + n, 'In progress', n")
        ),
        WITH_VIEWS,
    );
    // The second time, from what the first one stored.
    for command in [&["insights", "db", "--publish"][..], &["insights", "v", "--publish"]] {
        project.run(command).exits(0);
        assert_eq!(project.showing("v", "topN"), ["state"]);
        assert_eq!(project.showing("v", "numeric"), ["amount"]);
        assert!(
            ["Ann Lee", "Jewish", "6123"].iter().all(|value| !project.export().contains(value))
        );
    }
}

#[test]
fn no_value_shows_after_a_marked_column_and_its_table_are_both_renamed() {
    let renames = ["ALTER TABLE a RENAME status TO state;", "ALTER TABLE a RENAME TO b;"];
    for steps in [vec![renames.concat()], renames.map(String::from).into()] {
        let sql = format!(
            "CREATE TABLE a (id INT, status TEXT); CREATE TABLE other (x, y, z); {}",
            rows("a", 20, "n, 'bankrupt'")
        );
        let project = synced(&sql, SAMPLED);
        project.mark("a@status", "OTHER");
        for step in steps {
            project.sql(&step);
            project.sync(0);
        }
        project.run(&["insights", "b", "--publish"]).says("status (of a)").never_says("bankrupt");
        assert!(!project.stores("bankrupt"));
    }
}

#[test]
fn intimate_categories_rare_phrases_and_keys_stay_hidden() {
    let project = published(
        "patients",
        &[
            ("hiv_status TEXT", "iif(n % 2, 'positive', 'negative')"),
            ("cvv_code TEXT", "iif(n % 2, '123', '124')"),
            ("code TEXT", "iif(n % 2, 'tok_live_abc123', 'tok_live_xyz789')"),
            ("status TEXT", "iif(n = 1, 'Ann Lee deceased', 'In care')"),
            ("event_name TEXT", "iif(n % 2, 'page_view', 'click')"),
        ],
    );
    assert_eq!(project.showing("patients", "topN"), ["event_name", "status"]);
    assert!(!project.stores("Ann Lee"));
}
