//! Lineage that passes from one statement to another.

use super::{Shop, check, compare};
use crate::Dialect::{Mysql, Postgres, Snowflake};
use crate::analyze_unordered;

#[test]
fn it_passes_through_temporary_tables() {
    check(
        Postgres,
        "create temp table a as select customer_id, sum(total) as spent from orders group by 1;
         create temp table b (who int, spent int);
         insert into b select * from a;
         alter table b add column label text;
         update b set label = name from customer where id = who;
         insert into report select who, label, spent from pg_temp.b",
        "report.rows <- customer.id
         report.id <- orders.customer_id
         report.name <- customer.name
         report.total <- agg(orders.total)",
    );
}

#[test]
fn a_name_that_is_used_again_starts_afresh() {
    check(
        Postgres,
        "create temp table t as select name from staff;
         truncate t;
         insert into t select email from customer;
         insert into report (name) table t;
         drop table t;
         create temp table t as select sku from item;
         insert into report (name) table t",
        "report.name <- customer.email
         report.name <- item.sku",
    );
}

#[test]
fn a_temporary_table_hides_a_stored_one() {
    check(
        Postgres,
        "create temp table staff as select email as name from customer;
         insert into report (name) select name from staff;
         insert into report (name) select name from shop.staff",
        "report.name <- customer.email
         report.name <- staff.name",
    );
}

#[test]
fn it_goes_with_a_staging_table_that_is_renamed() {
    check(
        Postgres,
        "create table shop.fresh (like shop.report including all);
         insert into shop.fresh select id, name from customer;
         alter table shop.report rename to stale;
         alter table shop.fresh rename to report;
         drop table shop.stale",
        "report.id <- customer.id
         report.name <- customer.name",
    );
    let swapped = "report_next.name <- staff.name\nreport.name <- staff.name";
    let load = "insert into report_next (name) select name from staff";
    check(
        Mysql,
        &format!("{load}; rename table report to t, report_next to report, t to report_next"),
        swapped,
    );
    check(Snowflake, &format!("{load}; alter table report swap with report_next"), swapped);
}

#[track_caller]
fn check_unordered(texts: &[&str], expected: &str) {
    let mut shop = Shop::new(Postgres);
    let analyses = analyze_unordered(texts, Postgres, &mut shop);
    compare(&Vec::from_iter(analyses.iter().flat_map(|it| shop.lines(it))), expected, texts[0]);
}

#[test]
fn statements_in_no_order_are_put_in_order() {
    check_unordered(
        &[
            "alter table fresh rename to report",
            "create table fresh as select * from t",
            "update t set name = email from customer",
            "create temp table t as select name from staff",
        ],
        "report.name <- customer.email staff.name",
    );
}

#[test]
fn a_name_that_two_jobs_use_is_not_followed_without_an_order() {
    check_unordered(
        &[
            "create temp table t as select name from staff",
            "create temp table t as select name from customer",
            "insert into report (name) select name from t",
        ],
        "gap: the table `t` is not in the catalog",
    );
}
