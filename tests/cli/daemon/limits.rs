//! What is refused before any handler sees it, and the spellings that are taken.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use super::{Answer, Daemon, L, SHOP, SYSTEM, generic, table};

#[test]
fn with_no_principals_a_foreign_host_or_origin_is_refused() {
    let daemon = Daemon::shop("");
    let with = |name: &str, value: &str| {
        Answer::of(daemon.anyone().request("GET", SHOP).header(name, value))
    };
    for (name, value) in [
        ("Host", "example.com"),
        ("Host", "127.0.0.1.example.com"),
        ("Origin", "https://example.com"),
        ("Origin", "null"),
        ("Origin", "http://127.0.0.1:1"),
    ] {
        with(name, value).is(403).says(name);
    }
    for (name, value) in [("Host", "localhost:1"), ("Host", "[::1]:1"), ("Origin", &daemon.url)] {
        with(name, value).is(200);
    }
}

#[test]
fn requests_past_a_limit_are_refused() {
    let daemon =
        Daemon::shop("[serve]\nlimits = { body = \"4KiB\", requests = 1, timeout = \"3s\" }");
    let (user, context) = (daemon.anyone(), format!("{L}:lookupContext"));
    user.call("POST", &context, &json!({ "context": "x".repeat(5000) })).is(413).says("4096 bytes");
    Answer::of(user.request("POST", &context).body(format!("{{\"context\":{}", "[".repeat(200))))
        .is(400)
        .says("recursion limit");
    user.call("POST", &format!("{L}:searchEntries?query=a&pageSize=1001"), &Value::Null)
        .is(400)
        .says("limit of 1000");

    let mut slow = TcpStream::connect(&daemon.url["http://".len()..]).unwrap();
    write!(slow, "POST /v1/{context} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\nExpect: 100-continue\r\n\r\n").unwrap();
    // It is told to go on once it has its place.
    slow.read_exact(&mut [0; 25]).unwrap();
    user.ask(SHOP).is(429).says("RESOURCE_EXHAUSTED");
    user.ask("/healthz").is(200);
    let mut answer = [0; 12];
    slow.read_exact(&mut answer).unwrap();
    assert_eq!(&answer, b"HTTP/1.1 408");
    user.get(SHOP);
}

#[test]
fn each_spelling_of_protobufs_json_is_taken_and_a_slip_is_named() {
    let daemon = Daemon::shop("[entry_groups.own]");
    let (user, own) = (daemon.anyone(), format!("{L}/entryGroups/own"));
    let body = json!({ "entry_type": "projects/655216118709/locations/global/entryTypes/generic", "parent_entry": null, "uid": "x",
        "entry_source": { "display_name": "A", "labels": { "cost_center": "x" } }, "aspects": { "655216118709.global.generic": { "data": { "type": "t" } } } });
    let made = user.post(
        &format!("{own}/entries?entry_id=a%2Bb//c:d/&%24alt=json%3Benum-encoding%3Dint"),
        body,
    );
    assert_eq!(
        made["entrySource"],
        json!({ "displayName": "A", "labels": { "cost_center": "x" }, "location": "global" })
    );
    for view in ["view=1", "view=BASIC", "view=basic"] {
        assert_eq!(user.get(&format!("{own}/entries/a+b//c:d/?{view}"))["aspects"], Value::Null);
    }
    // What was read can be sent back.
    user.call("PATCH", &format!("{own}/entries/a%2Bb%2F%2Fc%3Ad%2F"), &made).is(200);
    assert_eq!(user.post(&format!("{L}:searchEntries"), json!({ "query": "orders", "page_size": "1" }))["results"].as_array().unwrap().len(), 1);
    user.post(&format!("{L}:lookupEntryLinks"), json!({ "entry": table("orders"), "entry_link_types": [format!("{SYSTEM}/entryLinkTypes/schema-join")] }));

    let mut slip = generic();
    slip["entrySource"] = json!({ "displayNam": "A" });
    let refusal = user.call("POST", &format!("{own}/entries?entryId=b"), &slip).is(400).json();
    let message = "entrySource: unknown field `displayNam`; did you mean `displayName`?";
    assert_eq!(
        refusal,
        json!({ "error": { "code": 400, "message": message, "status": "INVALID_ARGUMENT" } })
    );
    user.ask(&format!("{}?view=9", table("orders"))).is(400).says("view: unknown value `9`");
    user.ask(&format!("{own}/entries?pageSise=1")).is(400).says("did you mean `pageSize`");
    user.call("PUT", &own, &Value::Null).is(405).says("GET, PATCH, DELETE");
    user.ask(&format!("{L}/lakes")).is(404);
}

fn gzipped(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn requests_are_taken_as_googles_java_client_sends_them() {
    let daemon = Daemon::shop("[serve]\nlimits.body = \"64KiB\"");
    let (user, orders) = (daemon.anyone(), table("orders"));
    let post = |path: &str, method: &str, body: Vec<u8>| {
        let request = user.request("POST", path).header("X-HTTP-Method-Override", method);
        Answer::of(request.header("Content-Encoding", "gzip").body(body))
    };
    let entry =
        json!({"aspects": {"dataplex-types.global.overview": {"data": {"content": "Zipped"}}}});
    post(&format!("{orders}?updateMask=aspects"), "PATCH", gzipped(&entry.to_string())).is(200);
    assert_eq!(daemon.project.description("orders").unwrap(), "Zipped");
    post(&orders, "GET", gzipped("view=ALL")).is(200).says("Zipped");
    post(&orders, "PATCH", b"{}".into()).is(400).says("not valid gzip");
    post(&orders, "PATCH", gzipped(&" ".repeat(1 << 20))).is(413).says("65536 bytes");
    // Only a POST may stand for another method.
    Answer::of(user.request("GET", &orders).header("X-HTTP-Method-Override", "DELETE")).is(200);
}

#[test]
fn fields_gives_a_part_of_a_reply() {
    let daemon = Daemon::shop("");
    let (user, orders) = (daemon.anyone(), table("orders"));
    let primary_key = "aspects/dataplex-types.global.schema/data/primaryKey/fields";
    assert_eq!(
        user.get(&format!("{orders}?view=ALL&fields=name,entry_source(displayName),{primary_key}")),
        json!({"name": orders, "entrySource": {"displayName": "orders"},
            "aspects": {"dataplex-types.global.schema": {"data": {"primaryKey": {"fields": ["id"]}}}}})
    );
    assert_eq!(user.get(&format!("{orders}?fields=*")), user.get(&orders));
    let page = user.get(&format!("{SHOP}/entries?pageSize=1&$fields=entries.name"));
    assert_eq!(page, json!({"entries": [{"name": format!("{SHOP}/entries/databases/main")}]}));
    for bad in ["nope", "a(b", "a)", "a,,b", "a(b)c"] {
        user.ask(&format!("{orders}?fields={bad}")).is(400).says("fields: ");
    }
}

#[test]
fn a_client_that_sends_too_much_is_told_the_limit() {
    let daemon = Daemon::shop("[serve]\nlimits.body = \"64KiB\"");
    daemon.project.write("large.jsonl", " ".repeat(8 << 20));
    let file = daemon.project.path("large.jsonl");
    daemon.anyone().run(&["import", file.to_str().unwrap()]).exits(1).says("serve.limits.body");
}
