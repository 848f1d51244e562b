//! Of the joins on the same columns the strongest shows, and people have the last word.

use super::check;

const INFERRED: &str = "
    source puts customers(id)
    source puts orders(buyer)
    insights infer orders(buyer) -> customers(id)";

const DECLARED: &str = "
    source puts customers(id)
    source puts orders(buyer); foreign key (buyer) -> customers(id)";

#[test]
fn a_foreign_key_hides_an_inferred_join() {
    check(
        INFERRED,
        "source puts orders(buyer); foreign key (buyer) -> customers(id)",
        "orders is live
         link customers schema-join orders is visible, claimed by source and insights
         join orders(buyer) -> customers(id): TABLE_CONSTRAINTS
         log UPDATE schema-join link",
    );
}

#[test]
fn the_inferred_join_shows_when_the_foreign_key_goes() {
    check(
        &format!("{DECLARED} \n insights infer orders(buyer) -> customers(id)"),
        "source puts orders(buyer)",
        "orders is live
         link customers schema-join orders is visible, claimed by insights
         join orders(buyer) -> customers(id): AGENT
         log UPDATE schema-join link",
    );
}

#[test]
fn two_tables_have_one_link_for_all_their_joins() {
    check(
        "source puts customers(id, last_order)
         source puts orders(id, buyer); foreign key (buyer) -> customers(id)",
        "person adds customers(last_order) -> orders(id)",
        "link customers schema-join orders is visible, claimed by person and source
         join customers(last_order) -> orders(id): USER
         join orders(buyer) -> customers(id): TABLE_CONSTRAINTS
         log UPDATE schema-join link
         redo insights of customers and orders",
    );
}

#[test]
fn a_link_goes_with_its_last_join() {
    check(
        INFERRED,
        "insights find no join between orders and customers",
        "link customers schema-join orders is deleted
         log DELETE schema-join link",
    );
}

#[test]
fn a_confirmed_join_survives_a_run_that_does_not_find_it() {
    check(
        &format!("{INFERRED} \n person confirms orders(buyer) -> customers(id)"),
        "insights find no join between orders and customers",
        "nothing is written",
    );
}

#[test]
fn taking_a_confirmation_back_leaves_the_join_as_it_was() {
    check(
        &format!("{INFERRED} \n person confirms orders(buyer) -> customers(id)"),
        "person unconfirms orders(buyer) -> customers(id)",
        "link customers schema-join orders is visible, claimed by insights
         join orders(buyer) -> customers(id): AGENT
         log UPDATE schema-join link
         redo insights of customers and orders",
    );
}

#[test]
fn a_rejection_in_either_direction_hides_even_a_foreign_key() {
    check(
        DECLARED,
        "person rejects customers(id) -> orders(buyer)",
        "link customers schema-join orders is hidden, claimed by person and source
         log DELETE schema-join link
         redo insights of customers and orders",
    );
}

#[test]
fn a_rejected_join_stays_hidden_whoever_finds_it() {
    check(
        &format!("{INFERRED} \n person rejects orders(buyer) -> customers(id)"),
        "source puts orders(buyer); foreign key (buyer) -> customers(id)",
        "orders is live
         link customers schema-join orders is hidden, claimed by person and source and insights",
    );
}

#[test]
fn an_unrejected_join_shows_again() {
    check(
        &format!("{DECLARED} \n person rejects orders(buyer) -> customers(id)"),
        "person unrejects orders(buyer) -> customers(id)",
        "link customers schema-join orders is visible, claimed by source
         join orders(buyer) -> customers(id): TABLE_CONSTRAINTS
         log CREATE schema-join link
         redo insights of customers and orders",
    );
}

#[test]
fn a_verdict_that_was_taken_back_does_not_keep_curation_from_following_a_rename() {
    check(
        &format!(
            "{DECLARED}
             person rejects orders(buyer) -> customers(id)
             person unrejects orders(buyer) -> customers(id)
             source removes customers
             source puts clients(id)
             person sets overview of clients to Buyers"
        ),
        "source renames clients to customers(id)",
        "customers is live
         + person's overview: Buyers (from clients)
         shows overview: Buyers
         clients is renamed to customers
         - person's overview
         link customers schema-join orders is visible, claimed by source
         join orders(buyer) -> customers(id): TABLE_CONSTRAINTS
         log DELETE clients
         log CREATE customers, which was clients
         log CREATE schema-join link",
    );
}

#[test]
fn removing_the_link_takes_peoples_joins_and_leaves_foreign_keys() {
    check(
        &format!("{DECLARED} \n person confirms orders(buyer) -> customers(id)"),
        "person unlinks orders schema-join customers",
        "link customers schema-join orders is visible, claimed by source
         join orders(buyer) -> customers(id): TABLE_CONSTRAINTS
         log UPDATE schema-join link",
    );
}

#[test]
fn a_foreign_key_to_a_missing_column_is_hidden_with_its_problem() {
    check(
        "source puts customers(number)",
        "source puts orders(buyer); foreign key (buyer) -> customers(id)",
        "orders is live
         + source's schema: buyer
         link customers schema-join orders is hidden, claimed by source
         problem: shop.customers: the schema has no column `id`
         log CREATE orders",
    );
}
