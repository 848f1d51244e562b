//! What statements put in tables.

use super::check;
use crate::Dialect::{Mysql, Postgres, Spark, Sqlite};

#[test]
fn an_insert_goes_by_position() {
    check(
        Postgres,
        "insert into report select customer_id, placed from orders;
         insert into report (total, id) select id, total from orders;
         insert into report values (1, 'a', 2)",
        "report.id <- orders.customer_id
         report.name <- orders.placed
         report.id <- orders.total
         report.total <- orders.id",
    );
    check(
        Spark,
        "insert overwrite table report partition (name = 'a', total) select id, total from orders",
        "report.id <- orders.id
         report.total <- orders.total",
    );
}

#[test]
fn no_position_is_guessed() {
    check(
        Postgres,
        "insert into report select s.id, e.*, s.name from staff s, elsewhere e",
        "report.rows <- staff.name
         report.id <- staff.id
         gap: the table `elsewhere` is not in the catalog",
    );
    check(
        Sqlite,
        "insert into report select * from orders",
        "report.table <- orders
         gap: its lists of columns differ in length",
    );
    // A digest has one placeholder for a run of constants.
    check(
        Mysql,
        "INSERT INTO `orders` SELECT `order_id` , ? , `sku` FROM `item`",
        "orders.id <- item.order_id
         orders.placed <- item.sku",
    );
}

#[test]
fn a_conflict_updates_from_the_row_that_was_refused() {
    check(
        Postgres,
        "insert into report (id, total) select id, total from orders
         on conflict (id) where id > 0 do update set name = excluded.total::text",
        "report.id <- orders.id
         report.name <- f(orders.total)
         report.total <- orders.total",
    );
    check(
        Mysql,
        "insert into report (id) select id from orders o
         on duplicate key update name = values(id), total = o.total",
        "report.id <- orders.id
         report.name <- orders.id
         report.total <- orders.total",
    );
}

#[test]
fn each_write_of_a_statement_has_its_own_sources() {
    check(
        Postgres,
        "with moved as (delete from orders where placed < now() returning *),
              other as (insert into staff (name) select name from customer)
         insert into report (total) select total from moved",
        "staff.name <- customer.name
         report.rows <- orders.placed
         report.total <- orders.total",
    );
}

#[test]
fn a_new_table_takes_its_columns_by_name() {
    let expected = "report.id <- orders.customer_id\nreport.total <- agg(orders.total)";
    let query = "sum(total) as total, customer_id as id";
    check(Postgres, &format!("select {query} into report from orders group by 2"), expected);
    check(
        Mysql,
        &format!("create table report (name text) engine = innodb select {query} from orders"),
        expected,
    );
    check(
        Postgres,
        "create unlogged table report (id, total) with (fillfactor = 70)
         as select customer_id, sum(total) from orders with no data",
        expected,
    );
}

#[test]
fn a_view_may_rename_its_columns() {
    check(
        Sqlite,
        "create view v (a, b) as select id, name from staff",
        "a <- staff.id\nb <- staff.name",
    );
    check(
        Postgres,
        "create recursive view up (a) as select id from staff
         union select boss from staff join up on a = id",
        "a <- staff.id staff.boss",
    );
}

#[test]
fn an_update_writes_the_columns_that_it_sets() {
    check(
        Postgres,
        "update report r set name = c.name, (total) = (select sum(total) from orders)
         from customer c where c.id = r.id",
        "report.rows <- customer.id
         report.name <- customer.name
         report.total <- agg(orders.total)
         join report.id = customer.id",
    );
    check(
        Mysql,
        "UPDATE `report` `r` , `staff` `s` SET `r` . `name` = `s` . `name` , `boss` = `total` WHERE `r` . `id` = `s` . `id`",
        "report.rows <- staff.id
         report.name <- staff.name
         staff.rows <- report.id
         staff.boss <- report.total
         join report.id = staff.id",
    );
}

#[test]
fn a_merge_writes_what_its_clauses_give() {
    check(
        Postgres,
        "merge into report r using orders o on r.id = o.id
         when matched then update set total = r.total + o.total
         when not matched then insert (id, name) values (id, placed)",
        "report.id <- orders.id
         report.name <- orders.placed
         report.total <- f(orders.total)
         join report.id = orders.id",
    );
    check(
        Spark,
        "merge into report using staff s on report.id = s.id when matched then update set *",
        "report.id <- staff.id
         report.name <- staff.name
         join report.id = staff.id",
    );
}

#[test]
fn a_write_that_cannot_be_parsed_still_gives_its_tables() {
    check(
        Mysql,
        "INSERT INTO `report` ( `id` ) SELECT `id` FROM `orders` JOIN `item` ON ( `id` =",
        "report.table <- orders
         report.table <- item
         gap: it can't be parsed",
    );
}
