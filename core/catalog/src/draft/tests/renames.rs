//! What people attached follows a renamed table or column, and goes back if the old name returns.

use super::check;

const CUSTOMERS_BECAME_CLIENTS: &str = "
    source puts customers(id)
    person sets overview of customers to Buyers
    source renames customers to clients(id)";

const NOTE_BECAME_REMARK: &str = "
    source puts orders(id#1, note#2)
    person sets overview of orders@note to Free text
    source puts orders(id#1, remark#2)";

#[test]
fn values_and_links_follow_a_table() {
    check(
        "source puts customers(id)
         source puts orders(id)
         person sets overview of customers to Buyers
         person links customers related orders",
        "source renames customers to clients(id)",
        "customers is renamed to clients
         - person's overview
         clients is live
         + person's overview: Buyers (from customers)
         + source's schema: id
         shows overview: Buyers
         link customers related orders is deleted
         link clients related orders is visible, claimed by person
         log DELETE related link
         log DELETE customers
         log CREATE clients, which was customers
         log CREATE related link",
    );
}

#[test]
fn a_value_goes_back_when_the_tables_old_name_returns() {
    check(
        CUSTOMERS_BECAME_CLIENTS,
        "source puts customers(id)",
        "customers is live
         + person's overview: Buyers
         shows overview: Buyers
         clients is live
         - person's overview
         log CREATE customers
         log UPDATE clients",
    );
}

#[test]
fn a_value_that_was_edited_since_stays_with_the_new_name() {
    check(
        &format!("{CUSTOMERS_BECAME_CLIENTS} \n person sets overview of clients to Accounts"),
        "source puts customers(id)",
        "customers is live
         log CREATE customers",
    );
}

#[test]
fn a_tables_rename_overwrites_nothing_under_the_new_name() {
    check(
        "source puts customers(id)
         source puts clients(id)
         person sets overview of customers to Buyers
         person sets overview of clients to Accounts
         source removes clients",
        "source renames customers to clients(id)",
        "customers is renamed to clients
         clients is live
         shows overview: Accounts
         log DELETE customers
         log CREATE clients, which was customers
         warn that curation stays on customers",
    );
}

#[test]
fn a_value_follows_its_columns_id() {
    check(
        "source puts orders(id#1, note#2)
         person sets overview of orders@note to Free text",
        "source puts orders(id#1, remark#2)",
        "orders is live
         + person's overview@remark: Free text (from @note)
         + source's schema: id, remark
         - person's overview@note
         shows overview@remark: Free text
         log UPDATE orders",
    );
}

#[test]
fn a_value_goes_back_when_the_columns_old_name_returns() {
    check(
        NOTE_BECAME_REMARK,
        "source puts orders(id#1, remark#2, note#3)",
        "orders is live
         + person's overview@note: Free text
         + source's schema: id, remark, note
         - person's overview@remark
         shows overview@note: Free text
         log UPDATE orders",
    );
}

#[test]
fn a_value_follows_a_table_and_a_column_that_are_renamed_together() {
    check(
        "source puts orders#7(note#1)
         person sets overview of orders@note to Free text",
        "source renames orders to sales#7(remark#1)",
        "orders is renamed to sales
         - person's overview@note
         sales is live
         + person's overview@remark: Free text (from orders, @note)
         + source's schema: remark
         shows overview@remark: Free text
         log DELETE orders
         log CREATE sales, which was orders",
    );
}

#[test]
fn a_columns_id_means_nothing_in_a_table_that_was_made_anew() {
    check(
        "source puts orders#7(note#1)
         person sets overview of orders@note to Free text",
        "source puts orders#8(total#1)",
        "orders is live
         + source's schema: total
         dormant overview@note
         log UPDATE orders",
    );
}

#[test]
fn a_columns_name_wins_over_its_id_but_the_data_stays_marked() {
    check(
        "source puts customers(email#1)
         person sets overview of customers@email to Where we write
         person sets sensitivity of customers@email to EMAIL",
        "source puts customers(old_email#1, email#2)",
        "customers is live
         + source's schema: old_email, email
         + person's sensitivity@old_email: EMAIL
         shows overview@email: Where we write
         shows sensitivity@email: EMAIL
         shows sensitivity@old_email: EMAIL
         log UPDATE customers",
    );
}

#[test]
fn a_columns_rename_overwrites_nothing_under_the_new_name() {
    check(
        "source puts orders(note#1, remark#2)
         person sets overview of orders@note to Of the note
         person sets overview of orders@remark to Of the remark",
        "source puts orders(remark#1)",
        "orders is live
         + source's schema: remark
         shows overview@remark: Of the remark
         dormant overview@note
         log UPDATE orders
         warn that curation stays on orders@note",
    );
}

#[test]
fn a_link_follows_its_column() {
    check(
        "source puts customers(id)
         source puts orders(buyer#1)
         person links orders@buyer depends-on customers",
        "source puts orders(client#1)",
        "orders is live
         + source's schema: client
         link orders@buyer depends-on customers is deleted
         link orders@client depends-on customers is visible, claimed by person
         log DELETE depends-on link
         log UPDATE orders
         log CREATE depends-on link",
    );
}

#[test]
fn a_persons_join_follows_its_column() {
    check(
        "source puts customers(id)
         source puts orders(buyer#1)
         person adds orders(buyer) -> customers(id)",
        "source puts orders(client#1)",
        "orders is live
         + source's schema: client
         link customers schema-join orders is visible, claimed by person
         join orders(client) -> customers(id): USER
         log UPDATE orders
         log UPDATE schema-join link",
    );
}
