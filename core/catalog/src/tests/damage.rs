//! A person's write that meets a damaged row fails with an error that says so, and does not panic.

use rusqlite::Connection;
use tributary_model::{GlossaryKind, GlossaryName, InferenceSource, JoinVerdict};

use super::notation::{aspect_input, join, link, shop, sync};
use crate::draft::glossary::GlossaryPart;
use crate::draft::patch::Presence;
use crate::error::Result;
use crate::handle::catalog::Catalog;

fn term() -> GlossaryName {
    let glossary = GlossaryName::new(shop().home().clone(), "sales").unwrap();
    glossary.part(GlossaryKind::Term, "revenue").unwrap()
}

/// A catalog with two tables, two links and a glossary, after `sql` has run on its store.
fn damaged_by(sql: &str) -> Catalog {
    let catalog = Catalog::scratch().unwrap();
    sync(
        &catalog,
        ["customers(id)", "orders(id, customer_id); foreign key (customer_id) -> customers(id)"],
    );
    catalog.write_link("ada", link("orders related customers"), Presence::New).unwrap();
    for part in [term().glossary(), term()] {
        catalog.write_glossary_part("ada", part.into(), Presence::New).unwrap();
    }
    Connection::open(catalog.location().path().unwrap()).unwrap().execute_batch(sql).unwrap();
    catalog
}

fn describe_orders(catalog: &Catalog) -> Result<bool> {
    catalog.write_entry(
        "ada",
        aspect_input("overview of orders to Sales").into(),
        Presence::Existing,
    )
}

#[track_caller]
fn check(sql: &str, write: fn(&Catalog) -> Result<bool>, expected: &str) {
    let error = write(&damaged_by(sql)).unwrap_err();
    assert_eq!(error.to_string(), format!("the store is damaged: {expected}"));
}

#[test]
fn a_link_whose_end_is_missing() {
    let sql = "DELETE FROM entries WHERE leaf = 'customers'";
    check(sql, describe_orders, "a link has lost an end");
}

#[test]
fn a_linked_entry_whose_group_is_missing() {
    let sql = "UPDATE entries SET entry_group = 99 WHERE leaf = 'customers'";
    check(sql, describe_orders, "tables/customers has no group");
}

#[test]
fn a_link_whose_group_is_missing() {
    let sql = "UPDATE links SET name_group = 99, name_id = 'mine' WHERE link_type LIKE '%related'";
    check(sql, describe_orders, "a link has no group");
}

#[test]
fn a_claim_on_a_third_end() {
    let sql = r#"UPDATE links SET claims = replace(claims, '"end":1', '"end":2')"#;
    let confirm = |catalog: &Catalog| {
        let (ends, join) = join("orders(customer_id) -> customers(id)", InferenceSource::User);
        catalog.judge_join("ada", JoinVerdict::Confirm, ends, join)
    };
    check(sql, confirm, "a claim is on an end that its link does not have");
}

#[test]
fn a_counter_that_would_overflow() {
    for sql in [
        "UPDATE counters SET value = 9223372036854775807 WHERE name = 'entries'",
        "UPDATE changes SET sequence = 9223372036854775807 WHERE sequence = 1",
    ] {
        check(sql, describe_orders, "a counter is out of range");
    }
}

#[test]
fn a_term_whose_parent_is_missing() {
    let define = |catalog: &Catalog| {
        let part = GlossaryPart { description: Some("Income".into()), ..term().into() };
        catalog.write_glossary_part("ada", part, Presence::Existing)
    };
    let sql = "UPDATE entries SET parent = 99 WHERE leaf = 'revenue'";
    check(sql, define, "an entry has lost its parent");
}

#[test]
fn a_persons_descriptions_that_are_no_object_can_be_written_over() {
    let catalog = damaged_by(
        r#"INSERT INTO layers SELECT key, 'dataplex-types.global.descriptions', '', column1, NULL, NULL, column2
           FROM entries, (VALUES (0, '{"description":"Mine"}'), (2, '[]')) WHERE leaf = 'orders'"#,
    );
    assert!(describe_orders(&catalog).unwrap());
}
