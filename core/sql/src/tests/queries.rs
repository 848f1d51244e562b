//! The columns and the joins of queries.

use super::{Shop, check};
use crate::Dialect::{Mysql, Postgres, Sqlite};
use crate::analyze;

#[test]
fn a_column_is_copied_transformed_or_aggregated() {
    check(
        Postgres,
        "select c.name, upper(c.email) as mail, sum(o.total) + 1 as spent, count(*) as n
         from customer c join orders o on o.customer_id = c.id
         where o.placed > now() group by 1, 2",
        "rows <- customer.id orders.customer_id orders.placed
         name <- customer.name
         mail <- f(customer.email)
         spent <- agg(orders.total)
         join customer.id = orders.customer_id",
    );
}

#[test]
fn a_condition_of_case_is_an_input_and_the_keys_of_a_window_only_steer() {
    check(
        Postgres,
        "select case when total > 9 then 'big' end as size, sum(total) over w as running,
                max(total) filter (where id > 0) as top,
                percentile_cont(0.5) within group (order by total) as median
         from orders window w as (partition by customer_id order by placed)",
        "rows <- orders.id orders.customer_id orders.placed
         size <- f(orders.total)
         running <- by(orders.customer_id) agg(orders.total) by(orders.placed)
         top <- by(orders.id) agg(orders.total)
         median <- agg(orders.total)",
    );
}

#[test]
fn lineage_passes_through_ctes_subqueries_and_unions() {
    check(
        Postgres,
        "with people (key, who) as (select id, name from customer union all select id, name from staff),
              unused as (select sku from item)
         select who, (select max(total) from orders where customer_id = p.key) as top
         from (select * from people) p",
        "rows <- customer.id orders.customer_id staff.id
         who <- customer.name staff.name
         top <- agg(orders.total)",
    );
    check(
        Postgres,
        "select id from customer except select customer_id from orders",
        "rows <- orders.customer_id
         id <- customer.id by(orders.customer_id)",
    );
}

#[test]
fn a_recursive_cte_is_followed_round_by_round() {
    let expected = "a <- customer.id customer.name customer.email
                    b <- customer.id customer.name customer.email";
    let body =
        "r (a, b, c) as (select id, name, email from customer union all select b, c, a from r)
                select a, b from r";
    check(Postgres, &format!("with recursive {body}"), expected);
    check(Sqlite, &format!("with {body}"), expected);
    check(
        Postgres,
        "with staff as (select name from staff) select * from staff",
        "name <- staff.name",
    );
}

#[test]
fn using_makes_one_column_of_two() {
    let sql = "select * from (select name, id from customer) c full join (select id, boss from staff) s using (id)";
    let id = "id <- f(customer.id) f(staff.id)";
    let rest = "boss <- staff.boss\njoin customer.id = staff.id";
    check(Postgres, sql, &format!("{id}\nname <- customer.name\n{rest}"));
    check(Sqlite, sql, &format!("name <- customer.name\n{id}\n{rest}"));
    check(
        Mysql,
        "select id, name from customer natural right join staff",
        "rows <- customer.id customer.name
         id <- by(customer.id) staff.id
         name <- by(customer.name) staff.name
         join customer.id = staff.id and customer.name = staff.name",
    );
}

#[test]
fn a_lateral_subquery_and_a_function_see_the_tables_before_them() {
    check(
        Postgres,
        "select l.total, tag, n, kv.value, r.a
         from event e, lateral (select total from orders o where o.id = e.id) l,
              unnest(e.tags) with ordinality t (tag, n), jsonb_each(e.doc) kv, my_function(e.id) r",
        "rows <- orders.id
         total <- orders.total
         tag <- f(event.tags)
         n <- by(event.tags)
         value <- f(event.doc)
         a <- f(event.id)
         join event.id = orders.id",
    );
}

#[test]
fn a_whole_row_is_made_from_every_column() {
    check(
        Postgres,
        "select to_jsonb(s) as a, row_to_json(s.*) as b, (s).name from staff s",
        "a <- f(staff.id) f(staff.boss) f(staff.name)
         b <- f(staff.id) f(staff.boss) f(staff.name)
         name <- staff.name",
    );
}

#[test]
fn order_by_means_the_select_list_first() {
    check(Postgres, "select email as name from customer order by name", "name <- customer.email");
}

#[test]
fn joins_are_found_in_subqueries_and_through_ctes() {
    check(
        Postgres,
        "with s as (select * from staff)
         select 1 from s a, s b, customer c
         where a.boss = b.id and c.id in (select customer_id from orders)",
        "rows <- customer.id orders.customer_id staff.id staff.boss
         join customer.id = orders.customer_id
         join staff.boss = staff.id",
    );
}

#[test]
fn what_is_not_found_is_named_and_nothing_is_made_up_for_it() {
    check(
        Postgres,
        "select c.name, c.gone, id as either from customer c, staff",
        "name <- customer.name
         table <- staff
         gap: the column `c.gone` is not found
         gap: the column `id` may be of several tables",
    );
    check(
        Postgres,
        "select (select name from elsewhere) as a, o.b, email from customer, opaque o",
        "email <- customer.email
         table <- opaque
         gap: the table `elsewhere` is not in the catalog
         gap: the columns of `opaque` are not known",
    );
    check(Sqlite, r#"select "a secret" as a from staff"#, "table <- staff");
}

#[test]
fn what_cannot_be_parsed_still_gives_its_tables() {
    check(
        Postgres,
        "with c as (select 1) select extract(day from staff) not valid from (customer join c on true), orders",
        "table <- customer
         table <- orders
         gap: it can't be parsed",
    );
    check(
        Postgres,
        "select name, odd(= (select sku from item), email) as a from customer",
        "name <- customer.name
         a <- f(customer.email)
         table <- item
         gap: an argument of a function can't be parsed",
    );
}

#[test]
fn a_statement_is_shown_without_its_values() {
    let sql = "insert into \"report\" -- for Ann\n  select 'a''b', 12.5, x'41', \"Ann\", t2.id /* 7 */ from t2;";
    let shown = crate::without_values(sql, Sqlite, &|name| name == "report");
    assert_eq!(
        Vec::from_iter(shown.split_whitespace()).join(" "),
        "insert into \"report\" select ?, ?, ?, ?, t2.id from t2"
    );
    assert_eq!(
        crate::without_values("select $$a$$, E'b', \"C\", $1", Postgres, &|_| false),
        "select ?, ?, \"C\", ?"
    );
    assert_eq!(crate::without_values("select 1, 'unclosed", Postgres, &|_| false), "");
}

#[test]
fn the_tables_under_a_star_are_told_apart() {
    let sql = "select c.*, total from (select * from staff) c, orders";
    let analysis = analyze(sql, Postgres, &mut Shop::new(Postgres));
    assert_eq!(
        (Vec::from_iter(analysis.tables), Vec::from_iter(analysis.starred)),
        (vec![1, 5], vec![5])
    );
}
