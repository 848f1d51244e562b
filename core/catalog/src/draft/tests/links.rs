//! A link shows while someone claims it and both of its ends are live.

use super::check;

const TWO_TABLES: &str = "
    source puts orders(id)
    source puts totals(id)";

const TOTALS_ARE_BUILT_FROM_ORDERS: &str = "
    source puts orders(id)
    source puts totals(id); built from orders";

#[test]
fn a_sources_link_waits_for_its_target() {
    check(
        "",
        "source puts totals(id); built from orders",
        "totals is live
         + source's schema: id
         orders is only a name
         link totals depends-on orders is hidden, claimed by source
         log CREATE totals",
    );
}

#[test]
fn it_shows_when_the_target_comes_and_is_logged_after_it() {
    check(
        "source puts totals(id); built from orders",
        "source puts orders(id)",
        "orders is live
         + source's schema: id
         link totals depends-on orders is visible, claimed by source
         log CREATE orders
         log CREATE depends-on link",
    );
}

#[test]
fn it_hides_when_an_end_is_removed_and_is_logged_before_that() {
    check(
        TOTALS_ARE_BUILT_FROM_ORDERS,
        "source removes orders",
        "orders is removed
         link totals depends-on orders is hidden, claimed by source
         log DELETE depends-on link
         log DELETE orders",
    );
}

#[test]
fn it_is_deleted_when_the_source_stops_declaring_it() {
    check(
        TOTALS_ARE_BUILT_FROM_ORDERS,
        "source puts totals(id)",
        "totals is live
         link totals depends-on orders is deleted
         log DELETE depends-on link",
    );
}

#[test]
fn a_person_cannot_remove_a_sources_link() {
    check(
        TOTALS_ARE_BUILT_FROM_ORDERS,
        "person unlinks totals depends-on orders",
        "refused: its source or the configuration declares it, and only a person's link can be removed",
    );
}

#[test]
fn a_link_that_both_claim_stays_when_the_person_takes_their_claim_back() {
    check(
        &format!(
            "{TWO_TABLES}
             person links totals depends-on orders
             source puts totals(id); built from orders"
        ),
        "person unlinks totals depends-on orders",
        "link totals depends-on orders is visible, claimed by source",
    );
}

#[test]
fn a_persons_link_needs_both_ends_at_once() {
    check(
        "source puts totals(id)",
        "person links totals related orders",
        "refused: both ends must exist, but there is no live entry shop.orders",
    );
}

#[test]
fn an_undirected_link_is_the_same_from_either_end() {
    check(
        &format!("{TWO_TABLES} \n person links totals related orders"),
        "person unlinks orders related totals",
        "link orders related totals is deleted
         log DELETE related link",
    );
}

#[test]
fn a_persons_link_hides_while_its_column_is_gone() {
    check(
        &format!("{TWO_TABLES} \n person links orders@id related totals"),
        "source puts orders(number)",
        "orders is live
         + source's schema: number
         link orders@id related totals is hidden, claimed by person
         log DELETE related link
         log UPDATE orders",
    );
}
