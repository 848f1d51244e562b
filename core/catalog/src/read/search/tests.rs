//! The order of search results, tested from text.
//!
//! A catalog has a table on each line, in the notation of `tests/notation.rs`. A line
//! `term NAME defines TABLE` links a glossary term to a table or a column. Each expected line is a
//! table that is found, with the columns that match.

use tributary_model::{GlossaryKind, GlossaryName};

use super::query::{Hit, Query};
use crate::data::entry_or_column::EntryOrColumn;
use crate::draft::patch::Presence;
use crate::handle::catalog::Catalog;
use crate::tests::notation::{
    assert_lines, lines, link_between, shop, split, sync, table_or_column,
};

/// Searches once for everything, and once a result at a time. Both must give `expected`.
#[track_caller]
fn check(fixture: &str, query: &str, expected: &str) {
    let catalog = catalog(fixture);
    let reader = catalog.read().unwrap();
    let text = &format!("type=table {query}");
    let all = reader.search(&Query { text, limit: 100, ..Query::default() }).unwrap();
    assert_lines(&all.results.iter().map(describe).collect::<Vec<_>>(), expected);

    let mut paged = Vec::new();
    let mut after = None;
    for _ in 0..all.total_size {
        let page = reader.search(&Query { text, after, limit: 1, ..Query::default() }).unwrap();
        paged.extend(page.results.iter().map(describe));
        after = page.next;
    }
    assert!(after.is_none());
    assert_lines(&paged, expected);
}

fn catalog(fixture: &str) -> Catalog {
    let catalog = Catalog::scratch().unwrap();
    sync(&catalog, lines(fixture).filter(|line| !line.starts_with("term ")));
    for line in lines(fixture).filter_map(|line| line.strip_prefix("term ")) {
        let (term, asset) = split(line, " defines ");
        let glossary = GlossaryName::new(shop().home().clone(), "business").unwrap();
        let term = glossary.part(GlossaryKind::Term, term).unwrap();
        for part in [glossary, term.clone()] {
            catalog.write_glossary_part("ada", part.into(), Presence::Either).unwrap();
        }
        let term = EntryOrColumn { entry: term.entry(), column: Default::default() };
        let link = link_between("definition", [table_or_column(asset), term]);
        catalog.write_link("ada", link, Presence::New).unwrap();
    }
    catalog
}

fn describe(hit: &Hit) -> String {
    let name = hit.entry.name.id.dotted();
    let columns: Vec<&str> = hit.matched_columns.iter().map(|column| column.as_str()).collect();
    if columns.is_empty() { name } else { format!("{name}({})", columns.join(", ")) }
}

#[test]
fn a_word_counts_by_where_it_is() {
    // The better the place, the longer the name, so that the names' lengths can't explain the order.
    check(
        "a(id); label topic=refund
         bb(id); comment Each refund
         refund.ccc(id)
         dddd(refund)
         eeeee(amount)
         term refund defines eeeee@amount
         refund_reasons(id)
         unrelated(id)",
        "refund",
        "refund_reasons
         eeeee(amount)
         dddd(refund)
         refund.ccc
         bb
         a",
    );
}

#[test]
fn an_entry_whose_name_is_the_query_comes_first() {
    check(
        "id_customer(x)
         customer_id(x)",
        "customer id",
        "customer_id
         id_customer",
    );
}

#[test]
fn a_whole_word_beats_the_start_of_one_and_that_beats_its_middle() {
    check(
        "reorder(id)
         ordering(id)
         order_lines(id)",
        "order",
        "order_lines
         ordering
         reorder",
    );
}

#[test]
fn of_equals_the_shorter_name_comes_first() {
    check(
        "order_line_items(id)
         order_log(id)
         order_lines(id)",
        "order",
        "order_log
         order_lines
         order_line_items",
    );
}

#[test]
fn words_find_a_column_in_any_style_and_one_column_beats_two() {
    check(
        "a(customer_name, order_id)
         bb(customerId)
         ccc(customer_id)
         no_id(name)",
        "customer id",
        "bb(customerId)
         ccc(customer_id)
         a(customer_name, order_id)",
    );
}

#[test]
fn case_and_accents_are_ignored() {
    check("Réservations(id)", "RESERVATIONS", "Réservations");
}

#[test]
fn a_question_ranks_more_words_higher_and_ignores_their_endings() {
    check(
        "refund(id)
         tickets(refunded, reason)
         orders(id)",
        "which table has refund reasons?",
        "tickets(reason, refunded)
         refund",
    );
}

#[test]
fn a_question_ranks_a_rare_word_higher() {
    check(
        "a(price)
         b(price)
         c(price)
         vouchers(discount)",
        "what has a price or a discount?",
        "vouchers(discount)
         a(price)
         b(price)
         c(price)",
    );
}

#[test]
fn a_question_leaves_out_what_follows_without() {
    check(
        "customers(id, email)
         customer_groups(id)",
        "the customers without email",
        "customer_groups",
    );
}

#[test]
fn a_negated_word_adds_nothing_to_the_score() {
    check(
        "order_lines(id)
         order_log(id)
         order_tmp(id)",
        "order NOT tmp",
        "order_log
         order_lines",
    );
}
