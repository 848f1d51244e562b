//! A search answers or refuses, an empty value is no value, and entries show by their names.

use serde_json::json;

use crate::project::Project;
use crate::script::{fields, listing, table_with};

fn found(project: &Project, query: &str) -> String {
    let mut names = project.search(query);
    names.sort();
    names.join(" ")
}

fn project() -> Project {
    let table = |name: &str, columns: &[&str], more: serde_json::Value| {
        let mut aspects = json!({"schema": fields(columns)});
        aspects.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        table_with(name, json!({ "aspects": aspects }))
    };
    let mut commented = table("s.notes", &["id"], json!({}));
    commented["entry"]["description"] = "From the source".into();
    let project = Project::scripted(listing([
        table("s.stg_sales", &["id", "net_usd"], json!({"statistics": {"rowCount": 500}})),
        table("s.rates", &["id", "to_usd_rate"], json!({"statistics": {"rowCount": 0}})),
        commented,
    ]));
    project.configure(
        "[aspect_types.owner]\nfields.team = { type = 'string', required = true }\nfields.note = 'string'\nfields.until = 'datetime'
         [entry_types.report]\nrequired_aspects = ['overview']\n[entry_groups.bi]",
    );
    project.sync(0);
    project
}

#[test]
fn what_the_index_lacks_is_searched_in_the_entries() {
    let project = project();
    project.describe("rates", &format!("{} needle", "hay ".repeat(300)));
    project.describe("notes", &"hay ".repeat(300));
    for (query, tables) in [
        ("statistics.rowCount>0", "stg_sales"),
        ("aspect:statistics.rowCount=0", "rates"),
        ("type=table NOT has:statistics", "notes"),
        ("aspect:schema.fields", "notes rates stg_sales"),
        ("overview.content:needle", "rates"),
    ] {
        assert_eq!(found(&project, query), tables, "{query}");
    }
}

#[test]
fn a_wildcard_matches_or_is_refused() {
    let project = project();
    project.run(&["aspect", "set", "rates", "owner", r#"{"team": "Finance EU"}"#]).exits(0);
    for (query, tables) in [
        ("column:*_usd", "stg_sales"),
        ("column=*usd*", "rates stg_sales"),
        ("name:stg_*", "stg_sales"),
        ("name:s*s", "stg_sales"),
        ("owner.team=fin*", "rates"),
        ("has:own*", "rates"),
        ("*ates", "rates"),
        ("has:nothing OR type=dataset", ""),
        ("* type=table", "notes rates stg_sales"),
    ] {
        assert_eq!(found(&project, query), tables, "{query}");
    }
    assert_eq!(
        project.json(&["search", "column:*_usd"])["results"][0]["matchedColumns"],
        json!(["net_usd"])
    );
    for (query, why) in [
        ("type=tab*", "takes no `*`"),
        ("description:sour*", "takes no `*`"),
        ("has:owner.teem", "did you mean `team`?"),
        ("NOT has:sensitivty", "did you mean `sensitivity`?"),
        ("type=tabel", "did you mean `table`?"),
        ("has:overview@id", "takes no `@`"),
    ] {
        project.run(&["search", query]).exits(2).says(why);
    }
}

#[test]
fn a_table_is_undescribed_until_it_has_words_of_its_own() {
    let project = project();
    project.publish("db");
    project.describe("rates@id", "Only a column");
    project.describe("stg_sales", "Mine");
    assert_eq!(found(&project, "type=table described=false"), "rates");
    assert_eq!(found(&project, "described=true"), "notes stg_sales");
    project.describe("stg_sales", " ");
    assert_eq!(found(&project, "type=table described=false"), "rates stg_sales");
    assert_eq!(found(&project, "has:overview"), "rates");
}

#[test]
fn an_empty_value_is_not_found_and_does_not_satisfy_required() {
    let project = project();
    let set = |data| project.run(&["aspect", "set", "rates", "owner", data]);
    set(r#"{"team": " "}"#).exits(1).says("the required field `team` is empty");
    set(r#"{"team": "A", "note": ""}"#).exits(0);
    assert_eq!(
        (found(&project, "has:owner.team"), found(&project, "has:owner.note")),
        ("rates".into(), "".into())
    );
    let add =
        |overview| project.run(&["entry", "add", "bi/x", "--type", "report", "--aspect", overview]);
    add(r#"overview={"content": ""}"#).exits(1).says("is required");
    add(r#"overview={"content": "Words"}"#).exits(0);
}

#[test]
fn the_last_day_of_9999_is_stored_and_found() {
    let project = project();
    for (given, stored) in [
        ("9999-12-31", "9999-12-31T00:00:00Z"),
        ("9999-12-31T23:59:59.999999+01:00", "9999-12-31T22:59:59.999999Z"),
    ] {
        let data = json!({"team": "A", "until": given}).to_string();
        project.run(&["aspect", "set", "rates", "owner", &data]).exits(0);
        project.run(&["show", "rates"]).says(stored);
        for query in ["owner.until>2030", "owner.until=9999-12-31", "owner.until=9999"] {
            assert_eq!(found(&project, query), "rates", "{query}");
        }
        assert_eq!(found(&project, "owner.until<9999-12-31"), "");
    }
}

#[test]
fn entries_and_terms_show_by_their_names() {
    let project = Project::empty();
    project.write("catalog.toml", "[sources.bi]\nconnector = 'push'");
    let line = |id, name| json!({"entry": {"name": format!("charts/{id}"), "entryType": "generic", "entrySource": {"displayName": name}, "aspects": {"generic": {}}}});
    project.write("push.jsonl", format!("{}\n{}", line(1, "Weekly revenue"), line(2, "Churn")));
    project.run(&["import", "--source", "bi", "push.jsonl"]).exits(0);
    project.write("terms.csv", "name\nGröße\nВыручка\n");
    project.run(&["glossary", "import", "de", "terms.csv"]).exits(0).says("de/vyruchka");
    project.run(&["link", "add", "definition", "bi.1", "term:de/grosse"]).exits(0);
    for command in
        [&["ls", "bi"][..], &["show", "bi.1"], &["search", "weekly"], &["show", "term:de/grosse"]]
    {
        project.run(command).exits(0).says("Weekly revenue");
    }
    for command in [&["show", "bi.1"][..], &["search", "term:größe"], &["link", "ls", "bi.1"]] {
        project.run(command).exits(0).says("Größe");
    }
}
