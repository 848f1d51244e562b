//! What each system writes in a way of its own, as its catalog or its log has it.

use super::check;
use crate::Dialect::{
    self, Bigquery, Duckdb, Mysql, Postgres, Redshift, Snowflake, Spark, Sqlite, Trino,
};

/// Each expression is made from `c.name` alone, and leaves the join beside it whole.
#[track_caller]
fn check_expressions(dialect: Dialect, expressions: &[&str]) {
    for expression in expressions {
        check(
            dialect,
            &format!(
                "select {expression} as x from (customer c join orders o on((c.id = o.customer_id)))"
            ),
            "rows <- customer.id orders.customer_id
             x <- f(customer.name)
             join customer.id = orders.customer_id",
        );
    }
}

#[test]
fn expressions_of_postgres() {
    check_expressions(
        Postgres,
        &[
            "concat_ws(',', VARIADIC ARRAY[c.name])",
            "XMLELEMENT(NAME email, XMLATTRIBUTES(c.name AS total), 'a')",
            "XMLSERIALIZE(CONTENT XMLPARSE(DOCUMENT c.name STRIP WHITESPACE) AS text)",
            "XMLEXISTS(('//a'::text) PASSING BY REF (c.name))",
            "(c.name)::character varying(3) COLLATE \"C\"",
            "c.name BETWEEN SYMMETRIC 'a' AND 'b'",
            "SUBSTRING(c.name SIMILAR 'a'::text ESCAPE '#'::text)",
            "TRIM(BOTH FROM c.name)",
            "c.name @@ ANY ('{a}'::tsquery[])",
            "JSON_OBJECT('a' : c.name ABSENT ON NULL RETURNING jsonb)",
            "lag(c.name) OVER (RANGE BETWEEN '1 day'::interval PRECEDING AND CURRENT ROW EXCLUDE TIES)",
            "pg_catalog.lower(c.name) || interval $1",
        ],
    );
}

#[test]
fn expressions_of_mysql() {
    check_expressions(
        Mysql,
        &[
            "cast(`c`.`name` as char charset utf8mb4)",
            "CAST ( `c` . `name` AS DECIMAL ( ?, ... ) )",
            "convert(`c`.`name` using latin1)",
            "(match `c`.`name` against ('a' in boolean mode))",
            "MATCH ( `c` . `name` ) AGAINST ( ? WITH QUERY EXPANSION )",
            "c.name or !exists(select 1)",
            "c.name + interval '1:1' hour_minute",
            "c.name MOD 2",
            "c.name sounds like _utf8mb4'a'",
            "timestampdiff(DAY, c.name, now())",
            "char(c.name using utf8mb4)",
            "json_value(c.name, '$.a' returning decimal(4, 2))",
        ],
    );
}

#[test]
fn other_ways_to_write_a_join() {
    let expected = "rows <- customer.id orders.customer_id\njoin customer.id = orders.customer_id";
    for (dialect, rest) in [
        (Postgres, "customer c join orders o on (NOT (c.id IS DISTINCT FROM o.customer_id))"),
        (Postgres, "only customer c, orders o where c.id = o.customer_id for no key update of c"),
        (
            Postgres,
            "customer c, orders tablesample system (1) where c.id = customer_id group by rollup((c.id)::text), ()",
        ),
        (Mysql, "customer c, orders o where c.id = o.customer_id LOCK IN SHARE MODE"),
        (
            Mysql,
            "(customer c, orders o) where c.id <=> o.customer_id group by c.id desc limit ? into ?",
        ),
        (Mysql, "{ oj customer c left outer join orders o on c.id = o.customer_id }"),
        (Spark, "customer c left semi join orders version as of 1 o on c.id = o.customer_id"),
    ] {
        check(dialect, &format!("select 1 from {rest}"), expected);
    }
}

#[test]
fn the_columns_of_a_document_are_made_from_it() {
    let expected = "a <- f(event.doc)\nb <- f(event.doc)";
    check(
        Postgres,
        r#"SELECT "xmltable".* FROM event e, LATERAL XMLTABLE(('/r'::text) PASSING (e.doc)
           COLUMNS a integer PATH ('@id'::text), b numeric(4,2) NOT NULL)"#,
        expected,
    );
    check(
        Mysql,
        "select j.* from (event join json_table(event.doc, '$[*]' columns (a varchar(9) character set utf8mb4
         path '$.a', nested path '$.b[*]' columns (b int path '$'))) j)",
        expected,
    );
    check(Postgres, "select a, b from event, jsonb_to_record(doc) as (a int, b text)", expected);
    check(Sqlite, "select j.key as a, value as b from event, json_each(doc) j", expected);
    check(
        Spark,
        "select a, b from event lateral view json_tuple(doc, 'a', 'b') j as a, b",
        expected,
    );
    check(
        Snowflake,
        "select doc:a.b::int as a, f.value:c as b from event, lateral flatten(input => doc) f",
        expected,
    );
    check(
        Duckdb,
        "select doc -> 'a' as a, list_transform(doc, x -> x + 1) as b from event",
        expected,
    );
}

#[test]
fn nested_fields_are_followed() {
    let expected = "city <- event.address.city\nsku <- f(event.lines.sku)";
    for (dialect, sql) in [
        (
            Spark,
            "select address.city, line.sku from event lateral view outer explode(lines) l as line",
        ),
        (Trino, "select address.city, l.sku from event cross join unnest(lines) as l (sku, price)"),
        (Bigquery, "select address.city, line.sku from `shop.event`, unnest(lines) as line"),
        (Bigquery, "select e.address.city, sku from event e, e.lines"),
        (Redshift, "select e.address.city, l.sku from event e, e.lines l"),
        (Postgres, "select (address).city, l.sku from event, unnest(lines) l"),
    ] {
        check(dialect, sql, &format!("rows <- event.lines\n{expected}"));
    }
    check(Spark, "select e.address.city, e.lines[0].sku from shop.event e", expected);
    let fields = "city <- event.address.city\nzip <- event.address.zip";
    check(Spark, "select address.* from event", fields);
    check(
        Postgres,
        "select (e.address).* from event e",
        &format!("rows <- event.address\n{fields}"),
    );
    check(
        Spark,
        "select k, labels['a'] as v from event lateral view explode(labels) l as k, unused",
        "rows <- event.labels\nk <- f(event.labels.key)\nv <- f(event.labels.value)",
    );
}

#[test]
fn a_record_is_written_field_by_field() {
    check(
        Spark,
        "insert into archive select id, address from event;
         insert into archive select 1, named_struct('city', name, 'zip', upper(email)) from customer",
        "archive.id <- event.id
         archive.address <- event.address
         archive.address.city <- event.address.city
         archive.address.zip <- event.address.zip
         archive.address <- f(customer.name) f(customer.email)
         archive.address.city <- customer.name
         archive.address.zip <- f(customer.email)",
    );
}

#[test]
fn a_star_may_leave_out_replace_and_rename() {
    let expected = "id <- customer.id\nname <- f(customer.name)";
    check(
        Bigquery,
        "select * except (email) replace (upper(name) as name) from customer",
        expected,
    );
    check(
        Duckdb,
        "select c.* exclude (email) replace (upper(name) as name) from customer c",
        expected,
    );
    check(
        Snowflake,
        "select * exclude (id, name) rename email as mail from customer",
        "mail <- customer.email",
    );
}

#[test]
fn aliases_units_and_pivots() {
    check(
        Snowflake,
        "select dateadd(day, 1, placed) as day, datediff(day, day, placed) as gap from orders
         qualify row_number() over (order by id) = 1",
        "rows <- orders.id\nday <- f(orders.placed)\ngap <- f(orders.placed)",
    );
    check(
        Duckdb,
        "select id, name from staff union all by name select email as name from customer",
        "id <- staff.id\nname <- customer.email staff.name",
    );
    check(
        Spark,
        "select * from item pivot (sum(price) for sku in ('a' as first))",
        "rows <- item.sku\norder_id <- item.order_id\nfirst <- by(item.sku) agg(item.price)",
    );
    check(
        Snowflake,
        "select * from customer unpivot (text for kind in (name, email))",
        "id <- customer.id\ntext <- customer.name customer.email",
    );
}
