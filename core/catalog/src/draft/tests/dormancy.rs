//! What people attached outlives its table or column, and only a purge erases it.

use super::check;

const NOTE_IS_GONE: &str = "
    source puts orders(id, note)
    person sets overview of orders@note to Free text
    source puts orders(id, remark)";

#[test]
fn a_removed_table_keeps_its_values() {
    check(
        "source puts orders(id)
         person sets overview of orders to Sales",
        "source removes orders",
        "orders is removed
         log DELETE orders",
    );
}

#[test]
fn a_table_that_returns_has_its_values_again() {
    check(
        "source puts orders(id)
         person sets overview of orders to Sales
         source removes orders",
        "source puts orders(id)",
        "orders is live
         shows overview: Sales
         log CREATE orders",
    );
}

#[test]
fn a_value_lies_dormant_while_its_column_is_gone() {
    check(
        "source puts orders(id, note)
         person sets overview of orders@note to Free text",
        "source puts orders(id)",
        "orders is live
         + source's schema: id
         dormant overview@note
         log UPDATE orders",
    );
}

#[test]
fn a_dormant_value_shows_when_its_column_returns() {
    check(
        NOTE_IS_GONE,
        "source puts orders(id, note)",
        "orders is live
         + source's schema: id, note
         shows overview@note: Free text
         log UPDATE orders",
    );
}

#[test]
fn a_person_moves_a_dormant_value_to_the_column_that_took_its_place() {
    check(
        NOTE_IS_GONE,
        "person moves orders@note to orders@remark",
        "orders is live
         + person's overview@remark: Free text
         - person's overview@note
         shows overview@remark: Free text
         log UPDATE orders
         redo insights of orders",
    );
}

#[test]
fn what_a_person_moved_does_not_go_back() {
    check(
        &format!("{NOTE_IS_GONE} \n person moves orders@note to orders@remark"),
        "source puts orders(id, remark, note)",
        "orders is live
         + source's schema: id, remark, note
         shows overview@remark: Free text
         log UPDATE orders",
    );
}

#[test]
fn curation_of_a_column_that_exists_cannot_be_moved() {
    check(
        "source puts orders(note, remark)
         person sets overview of orders@note to Free text",
        "person moves orders@note to orders@remark",
        "refused: shop.orders@note is still there, and only the curation of what is gone can be moved",
    );
}

#[test]
fn a_purge_of_dormant_values_spares_the_visible_ones() {
    check(
        &format!("{NOTE_IS_GONE} \n person sets overview of orders to Sales"),
        "person purges dormant values of orders",
        "orders is live
         - person's overview@note
         shows overview: Sales",
    );
}

#[test]
fn a_purge_erases_a_removed_table_with_its_values_and_links() {
    check(
        "source puts customers(id)
         source puts orders(id)
         person sets overview of orders to Sales
         person links orders related customers
         source removes orders",
        "person purges orders",
        "orders is only a name
         - person's overview
         - source's schema
         link customers related orders is deleted",
    );
}
