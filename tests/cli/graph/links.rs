//! Links by address: when they show, and what is said when they don't.

use serde_json::json;

use super::*;
use crate::script;

const ORDERS: &str = "postgresql://db/shop.public.orders";
const LINK: &str = "bi.sales depends-on app.shop.public.orders";

fn orders() -> Line {
    table_on("db", "shop.public.orders", &["id"]).stable_id("1")
}

fn app_and_dashboard() -> Project {
    let project = sources(&[("app", ""), ("bi", "")]);
    push(&project, "app", &[orders()]).exits(0);
    push(&project, "bi", &[dashboard("sales").reads(ORDERS)]).exits(0).says("links: 1 created");
    project
}

#[test]
fn a_link_waits_for_its_target_follows_its_renames_and_comes_back_with_it() {
    let project = sources(&[("app", ""), ("bi", "")]);
    push(&project, "bi", &[dashboard("sales").reads(ORDERS)]).exits(0).says("links: 1 unresolved");
    project.run(&["show", "sales"]).says("Unresolved links").says("no entry has this address");
    push(&project, "app", &[orders()]).exits(0).says("links: 1 created");
    assert_eq!(stored_links(&project), [LINK]);
    project.run(&["show", "sales"]).never_says("Unresolved");
    project.run(&["show", "orders"]).says("Used by\n  bi.sales");

    let named = |name: &str| table_on("db", &format!("shop.public.{name}"), &["id"]).stable_id("1");
    for name in ["orders_2", "orders_3"] {
        push(&project, "app", &[named(name)]).exits(0).says("1 renamed");
        assert_eq!(stored_links(&project), [LINK.replace("orders", name)]);
    }
    push(&project, "app", &[]).exits(0);
    assert_eq!(stored_links(&project), NO_LINKS);
    project.run(&["show", "sales"]).says("app.shop.public.orders was removed");
    push(&project, "app", &[named("orders_3")]).exits(0);
    assert_eq!(stored_links(&project), [LINK.replace("orders", "orders_3")]);
    // A table that is built anew under the old name takes the link back.
    push(&project, "app", &[named("orders_3"), orders().stable_id("2")]).exits(0);
    assert_eq!(stored_links(&project), [LINK]);

    project.run(&["purge", "app", "--all"]).exits(0);
    project.run(&["ls"]).exits(0);
    push(&project, "app", &[orders()]).exits(0);
    assert_eq!(stored_links(&project), [LINK]);
    push(&project, "bi", &[dashboard("sales")]).exits(0).says("links: 1 removed");
}

#[test]
fn the_order_of_syncs_makes_no_difference_and_an_export_restores_it_all() {
    let related = |name: &str| json!({ "name": name });
    let content = |source: &str| match source {
        "wh" => {
            let mut tables = warehouse_tables();
            tables[1] = tables[1].clone().link("related", related("custom:revenue"), json!({}));
            tables
        }
        "models" => models(),
        _ => {
            let line = dashboard("revenue").addresses(&["custom:revenue"]);
            let line = line.link("related", related("postgresql:wh.dw.marts.people"), json!({}));
            vec![line.reads("postgresql://wh:5432/dw.marts.payments")]
        }
    };
    let export = |order: &str| {
        let project = sources(&WAREHOUSE);
        order.split(' ').for_each(|source| _ = push(&project, source, &content(source)).exits(0));
        assert_eq!(stored_links(&project).len(), 7);
        project.export()
    };
    let first = export("wh models bi");
    for order in ["bi models wh", "models bi wh", "bi wh models"] {
        assert_eq!(export(order), first, "{order}");
    }
    let copy = Project::empty();
    copy.write("catalog.toml", "");
    copy.write("all.jsonl", &first);
    copy.run(&["import", "all.jsonl"]).exits(0).says("links: 7 created\n");
    assert_eq!(copy.export(), first);
}

#[test]
fn nothing_is_guessed_between_production_and_staging_and_the_report_says_what_would_settle_it() {
    let mut all = [("prod", ""), ("staging", ""), ("bi", "")];
    let project = sources(&all);
    push(&project, "prod", &[table_on("prod", "shop.public.orders", &["id"])]).exits(0);
    push(&project, "staging", &[table_on("prod:5433", "shop.public.orders", &["id"])]).exits(0);
    let boards = [
        dashboard("by_port").reads("postgres://PROD/shop.public.ORDERS"),
        dashboard("no_port").reads("postgresql:prod.shop.public.orders"),
        dashboard("other_host").reads("postgresql://replica:6432/shop.public.orders"),
    ];
    let report = push_with(&project, "bi", &boards, &["--json"]).exits(0).json();
    assert_eq!(stored_links(&project), ["bi.by_port depends-on prod.shop.public.orders"]);
    assert_eq!(report["runs"][0]["links"]["unresolved"], 2);
    assert_eq!(
        report["runs"][0]["unresolved"],
        json!([
            {
                "entry": "no_port", "type": "depends-on", "address": "postgresql:prod.shop.public.orders",
                "reason": "it is ambiguous, and could be prod.shop.public.orders or staging.shop.public.orders",
                "fix": "set `describes = \"prod\"` or `describes = \"staging\"` in [sources.bi]",
            },
            {
                "entry": "other_host", "type": "depends-on", "address": "postgresql://replica:6432/shop.public.orders",
                "reason": "no entry has this address",
                "fix": "add `aliases = [\"replica:6432\"]` to [sources.prod] or [sources.staging], whichever is that server",
            },
        ])
    );
    project.run(&["runs", "3"]).says("Unresolved links").says("fix: add `aliases");

    all[0].1 = "aliases = [\"replica:6432\"]";
    all[2].1 = "describes = \"prod\"";
    configure(&project, &all);
    project.run(&["apply", "--dry-run"]).exits(0).says("links: 2 created");
    assert_eq!(stored_links(&project).len(), 1);
    project.run(&["apply"]).exits(0).says("configuration: links: 2 created");
    // Production's table going away is no reason to link to staging's.
    push(&project, "prod", &[]).exits(0);
    assert_eq!(stored_links(&project), NO_LINKS);
}

#[test]
fn each_system_folds_case_as_it_does_itself() {
    let project = sources(&[("app", ""), ("bi", "")]);
    let on = |system: &str, name: &str| {
        table(&format!("{system}.{name}"), &["id"]).addresses(&[&format!("{system}://h/d.{name}")])
    };
    let tables = [
        on("postgresql", "Mixed"),
        on("postgresql", "both"),
        on("postgresql", "BOTH"),
        on("snowflake", "UPPER"),
        on("hive", "any"),
        on("bigquery", "exact"),
    ];
    push(&project, "app", &tables).exits(0);
    let targets = "postgresql://h/d.mixed postgresql://h/D.BOTH postgresql://h/d.BOTH snowflake://h/d.upper hive://h/D.ANY bigquery://h/d.EXACT";
    let boards =
        targets.split(' ').zip(0..).map(|(target, at)| dashboard(&format!("b{at}")).reads(target));
    push(&project, "bi", &Vec::from_iter(boards)).exits(0);
    let expected = ["b2 postgresql.BOTH", "b3 snowflake.UPPER", "b4 hive.any"];
    let expected = expected.map(|link| format!("bi.{}", link.replace(' ', " depends-on app.")));
    assert_eq!(stored_links(&project), expected);
}

#[test]
fn a_table_address_is_looked_up_only_where_describes_says() {
    let mut all = [("prod", ""), ("staging", ""), ("lake", ""), ("models", "")];
    let project = sources(&all);
    let models = [model("a", "dw.marts.a", &["id"]), model("b", "iceberg.sales.b", &["id"])];
    push(&project, "models", &models).exits(0).never_says("unresolved");
    push(&project, "prod", &[table("dw.marts.a", &["id"]), table("dw_copy.marts.a", &["id"])])
        .exits(0);
    push(&project, "staging", &[table("dw.marts.a", &["id"])]).exits(0);
    push(&project, "lake", &[table("sales.b", &["id"])]).exits(0);
    assert_eq!(stored_links(&project), NO_LINKS);
    push(&project, "models", &models)
        .says("links: 2 unresolved")
        .says("`describes = \"prod\"` or `describes = \"staging\"`")
        .says("`describes = { iceberg = \"lake\" }` in [sources.models]");
    for (setting, expected) in [
        ("describes = \"prod\"", &["models.project.a same-as prod.dw.marts.a"][..]),
        ("describes = \"prod.dw_copy\"", &["models.project.a same-as prod.dw_copy.marts.a"]),
        (
            "describes = { dw = \"staging\", iceberg = \"lake\" }",
            &[
                "models.project.a same-as staging.dw.marts.a",
                "models.project.b same-as lake.sales.b",
            ],
        ),
        ("", &[]),
        ("describes = \"prod\"", &["models.project.a same-as prod.dw.marts.a"]),
    ] {
        all[3].1 = setting;
        configure(&project, &all);
        push(&project, "models", &models).exits(0);
        assert_eq!(stored_links(&project), expected, "{setting}");
    }
    // Another database of the same source is not the one that the address names.
    push(&project, "prod", &[table("dw_copy.marts.a", &["id"])]).exits(0);
    assert_eq!(stored_links(&project), NO_LINKS);
    project.run(&["show", "models.a"]).says("`describes = { dw = \"prod.dw_copy\" }`");
}

#[test]
fn a_source_that_is_renamed_keeps_its_describers() {
    let project = warehouse();
    let before = stored_links(&project);
    project
        .run(&["source", "rename", "wh", "dwh"])
        .exits(0)
        .says("[sources.wh] and [sources.models]");
    push(&project, "models", &models()).exits(0).never_says("unresolved");
    let renamed: Vec<String> = before.iter().map(|link| link.replace(" wh.", " dwh.")).collect();
    assert_eq!(stored_links(&project), renamed);
}

#[test]
fn two_catalogs_of_one_lake_are_one_asset_only_where_the_configuration_says_so() {
    const UUID: &str = "uuid:0b1c2d3e-0000-4000-8000-00000000000a";
    let mut all = [("lake", ""), ("hms", ""), ("bi", "")];
    let project = sources(&all);
    let at = |name: &str, location: &str| {
        table(name, &["id"]).aspect("storage", json!({ "resourceName": location }))
    };
    let lake = [
        at("sales.a", "s3://w/a"),
        at("sales.b", "s3://w/b").addresses(&[UUID]),
        at("sales.c", "s3://w/c"),
    ];
    push(&project, "lake", &lake).exits(0);
    let hive = [
        at("old.a", "s3a://w/a/"),
        at("old.b", "s3://w/moved").addresses(&[UUID]),
        at("sales.c", "s3://w/csv"),
    ];
    push(&project, "hms", &hive).exits(0);
    push(&project, "bi", &[dashboard("job").reads("s3n://w/a")]).says("it is ambiguous");
    assert_eq!(stored_links(&project), NO_LINKS);
    all[1].1 = "describes = \"lake\"";
    configure(&project, &all);
    push(&project, "hms", &hive).exits(0).never_says("unresolved");
    assert_eq!(
        stored_links(&project),
        [
            "bi.job depends-on lake.sales.a",
            "hms.old.a same-as lake.sales.a",
            "hms.old.b same-as lake.sales.b"
        ]
    );
}

#[test]
fn a_link_that_breaks_a_rule_is_reported_and_a_malformed_one_refuses_only_its_entry() {
    let project = app_and_dashboard();
    let on_column = |name: &str| json!({ "name": ORDERS, "path": format!("Schema.{name}") });
    let lines = [
        dashboard("sales").link("depends-on", on_column("total"), json!({})),
        dashboard("leaky").reads("postgresql://me:hunter22@db/shop.public.orders"),
        dashboard("typo").reads("postgresql://db:port/shop.public.orders"),
        dashboard("forged").link("same-as", json!({ "name": ORDERS }), json!({})),
    ];
    push(&project, "bi", &lines)
        .exits(3)
        .says("2 refused")
        .says("expected a host and maybe a port")
        .says("only a source's `describes` setting makes `same-as` links")
        .says("it is invalid: app.shop.public.orders: the schema has no column `total`");
    assert!(!project.stores("hunter22"));
    push(&project, "app", &[table_on("db", "shop.public.orders", &["id", "total"])]).exits(0);
    assert_eq!(stored_links(&project), [LINK.replace("sales", "leaky"), LINK.into()]);
    project.run(&["link", "add", "same-as", "sales", "orders"]).exits(1).says("`describes`");
    project.run(&["link", "rm", "depends-on", "leaky", "orders"]).exits(1).says("its source");
}

#[test]
fn a_line_that_only_updates_an_entry_keeps_its_links_by_address() {
    let project = app_and_dashboard();
    let patch = json!({ "entry": { "name": id("sales"), "entrySource": { "description": "Daily" } }, "updateMask": "entrySource.description" });
    project.write("patch.jsonl", patch.to_string());
    project.run(&["import", "--source", "bi", "patch.jsonl"]).exits(0).says("1 updated");
    assert_eq!(stored_links(&project), [LINK]);
}

#[test]
fn a_mistake_in_describes_or_aliases_names_its_line() {
    for (settings, why) in [
        (["", "describes = \"warehose\""], "did you mean `warehouse`?"),
        (["", "describes = \"models\""], "a source can't describe itself"),
        (["describes = \"models\"", "describes = { dw = \"warehouse\" }"], "in its turn"),
        (["", "describes = [\"warehouse\"]"], "a source's name, or a table such as"),
        (["aliases = [\"postgres://db:5432\"]", ""], "expected a host and maybe a port"),
        (["", "[defaults]\naliases = [\"db\"]"], "[defaults] can't have them"),
    ] {
        let project = sources(&[("warehouse", settings[0]), ("models", settings[1])]);
        project.run(&["check"]).exits(2).says(why).says("catalog.toml:");
    }
}

/// The connector is a component of WIT 1.0, which passes its targets on as text.
#[test]
fn a_built_connector_links_to_a_synced_table_and_connector_test_reports_what_is_unresolved() {
    let project = Project::sqlite("CREATE TABLE orders (id integer)");
    let links = ["sqlite://db.sqlite/main.ORDERS", "sqlite://copy.sqlite/main.orders"]
        .map(|target| json!(["depends-on", target, {}]));
    let steps = script::listing([script::table_with("s.report", json!({ "links": links }))]);
    project.configure(&script::source("bi", &steps, ""));
    // Whichever source ends first, the reports count what is unresolved once both have.
    project.run(&["sync"]).exits(0).says("1 unresolved");
    assert_eq!(stored_links(&project), ["bi.s.report depends-on db.main.orders"]);
    project
        .run(&["connector", "test", "--source", "bi"])
        .exits(0)
        .says("2 links, all valid; of the 2 to other sources, 1 resolved")
        .says("add `aliases = [\"copy.sqlite\"]` to [sources.db]");
}

#[test]
fn verify_finds_an_index_or_a_link_that_the_addresses_do_not_give() {
    for (damage, found) in [
        ("DELETE FROM addresses WHERE is_sought = 1", "the index of addresses lacks rows"),
        (
            "INSERT INTO addresses SELECT 7, key, 0, entry_group FROM entries",
            "rows of addresses that no entry gives",
        ),
        ("UPDATE entries SET fully_qualified_name = ''", "is not what their addresses give"),
        ("INSERT INTO unresolved SELECT entry_group, key, 1 FROM entries", "miscounted"),
    ] {
        let mut project = app_and_dashboard();
        project.may_be_damaged = true;
        project.tamper(damage);
        project.run(&["verify"]).exits(1).says(found);
    }
}

#[test]
fn an_address_with_no_port_never_means_the_one_of_two_servers_that_happens_to_have_the_table() {
    let project = Project::empty();
    let configure_servers = |bi: &str| {
        let sql = |name: &str, port| {
            format!(
                "[sources.{name}]\nconnector = \"sql\"\nurl = \"postgres://127.0.0.1:{port}/shop\"\n"
            )
        };
        configure(&project, &[("copy", ""), ("bi", bi)]);
        project.configure(&(sql("prod", 1) + &sql("staging", 2)));
    };
    configure_servers("");
    push(&project, "copy", &[table_on("127.0.0.1:2", "shop.public.orders", &["id"])]).exits(0);
    let board = [dashboard("sales").reads("postgresql:`127.0.0.1`.shop.public.orders")];
    push(&project, "bi", &board).exits(0).says("could be on the server of `prod` or `staging`");
    configure_servers("describes = \"prod\"");
    push(&project, "bi", &board).exits(0).says("no source that `describes` names has it");
    assert_eq!(stored_links(&project), NO_LINKS);
}
