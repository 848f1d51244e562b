//! Each writer replaces only its own values, and readers see a person's first.

use super::check;

#[test]
fn a_new_table_is_written_with_its_event() {
    check(
        "",
        "source puts orders(id, note)",
        "orders is live
         + source's schema: id, note
         log CREATE orders",
    );
}

#[test]
fn the_same_report_again_writes_nothing() {
    check("source puts orders(id)", "source puts orders(id)", "nothing is written");
}

#[test]
fn an_aspect_that_the_source_leaves_out_is_deleted() {
    check(
        "source puts orders(id); overview From the source",
        "source puts orders(id)",
        "orders is live
         - source's overview
         log UPDATE orders",
    );
}

#[test]
fn a_persons_value_hides_the_sources() {
    check(
        "source puts orders(id); overview From the source",
        "person sets overview of orders to Mine",
        "orders is live
         + person's overview: Mine
         shows overview: Mine
         log UPDATE orders",
    );
}

#[test]
fn the_source_updates_its_value_beneath_a_persons_without_an_event() {
    check(
        "source puts orders(id); overview Old
         person sets overview of orders to Mine",
        "source puts orders(id); overview New",
        "orders is live
         + source's overview: New
         shows overview: Mine",
    );
}

#[test]
fn removing_a_persons_value_shows_the_sources() {
    check(
        "source puts orders(id); overview From the source
         person sets overview of orders to Mine",
        "person removes overview of orders",
        "orders is live
         - person's overview
         shows overview: From the source
         log UPDATE orders",
    );
}

#[test]
fn an_empty_overview_removes_the_persons_value() {
    check(
        "source puts orders(id)
         person sets overview of orders to Mine",
        "person sets overview of orders",
        "orders is live
         - person's overview
         log UPDATE orders",
    );
}

#[test]
fn a_person_cannot_remove_the_sources_value() {
    check(
        "source puts orders(id); overview From the source",
        "person removes overview of orders",
        "refused: the aspect `overview` is the source's, and only a person's value can be removed",
    );
}

#[test]
fn a_person_overrules_what_insights_call_sensitive() {
    check(
        "source puts customers(id, code)
         insights set sensitivity of customers@code to PHONE",
        "person sets sensitivity of customers@code to NONE",
        "customers is live
         + person's sensitivity@code: NONE
         shows sensitivity@code: NONE
         log UPDATE customers
         redo insights of customers",
    );
}

#[test]
fn insights_do_not_replace_a_persons_description() {
    check(
        "source puts orders(id)
         person sets descriptions of orders to Mine",
        "insights set descriptions of orders to Generated",
        "orders is live
         + insights' descriptions: Generated
         shows descriptions: Mine",
    );
}
