//! The ways to write a login, and the settings in them that ask for safety.

use std::os::unix::fs::PermissionsExt;

use super::{Mysql, Postgres, as_user, setting};
use crate::fake::closed;
use crate::project::Project;

fn port(url: &str) -> &str {
    url.rsplit_once(':').unwrap().1
}

#[test]
#[ignore = "needs servers"]
fn postgres_is_reached_as_providers_and_psql_write_it() {
    let (server, project) = Postgres::create("url_forms", "CREATE TABLE t ()");
    let [primary, standby] = ["TEST_POSTGRES", "TEST_STANDBY"].map(setting);
    let (own, standby, down) = (port(&primary), port(&standby), closed().port());
    project.sync(0);
    for url in [
        format!("{}?sslmode=require&supa=base-pooler.x", server.url),
        format!("{}?schema=public&connection_limit=5", server.url),
        format!(
            "{}?serverVersion=16&charset=utf8",
            server.url.replace("postgres://", "postgis://")
        ),
        format!("{}?sslmode=disable&sslcert=&sslkey=&sslrootcert=", server.url),
        format!("{}?sslmode=require&channel_binding=require", server.url),
        format!("jdbc:postgresql://127.0.0.1:{own}/url_forms?user=postgres&password=test&ssl=true"),
        format!("postgres://postgres:test@127.0.0.1:{down},127.0.0.1:{own}/url_forms"),
        format!("host=127.0.0.1 port={own} user=postgres password='test' dbname=url_forms"),
    ] {
        project.source(&url, "");
        assert_eq!(project.sync(0), "unchanged 3", "{url}");
    }
    let both = format!("postgres://postgres:test@127.0.0.1:{own},127.0.0.1:{standby}/postgres");
    let on_standby = Project::of(&format!("{both}?target_session_attrs=standby"));
    on_standby.sync(0);
    assert_eq!(on_standby.tables(), ["postgres.public.kept", "postgres.public.scratch"]);

    project.source(&format!("{}?gssencmode=require", server.url), "");
    project.run(&["sync"]).exits(2).says("`gssencmode`");
}

#[test]
#[ignore = "needs servers"]
fn mysql_is_reached_as_jdbc_writes_it() {
    for server in Mysql::both() {
        let project = server.create("url_forms", "CREATE TABLE t (x int)");
        let hosts = format!("{},127.0.0.1:{}", closed(), port(&server.url));
        let url =
            format!("jdbc:mysql://{hosts}/url_forms?user=test&password=test&serverTimezone=UTC");
        project.source(&format!("{url}&useSSL=false&allowPublicKeyRetrieval=true"), "");
        assert_eq!(project.sync(0), "created 2");
        project.source(&format!("{url}&useSSL=true&verifyServerCertificate=true"), "");
        project.run(&["sync"]).exits(1).says("unknown authority");
    }
}

#[test]
#[ignore = "needs servers"]
fn channel_binding_is_required_where_the_url_says_so() {
    let without_tls = format!("{}/postgres?channel_binding=require", setting("TEST_PGBOUNCER"));
    // This role is let in with no password, so there is no SCRAM exchange to bind.
    let without_scram = format!(
        "{}/postgres?channel_binding=require",
        as_user(&setting("TEST_POSTGRES"), "stores")
    );
    for (url, more) in
        [(&without_tls, ""), (&without_tls, "tls.mode = 'disable'"), (&without_scram, "")]
    {
        let project = Project::empty();
        project.source(url, more);
        project
            .run(&["check"])
            .exits(1)
            .says("`channel_binding=require` needs TLS and a login by SCRAM");
    }
    let project = Project::embedded().with_shop();
    project.run(&["migrate", "--to", &without_scram]).exits(1).says("did not use channel binding");
}

#[test]
#[ignore = "needs servers"]
fn init_takes_the_password_that_psql_would() {
    Postgres::create("ambient", r"CREATE ROLE ambient LOGIN PASSWORD 'a:b\c d'; CREATE TABLE t ()");
    let server = setting("TEST_POSTGRES");
    let keywords = format!("host=127.0.0.1 port={} dbname=ambient", port(&server));
    let project = |variable: &'static str, value: &str| {
        let mut project = Project::empty();
        project.env =
            vec![("PGUSER", "ambient".into()), ("HOME", project.path("").display().to_string())];
        project.env.extend([("PGPASSWORD", String::new()), (variable, value.into())]);
        project
    };
    let with_file = |mode: u32| {
        let project = project("PGPASSFILE", "");
        let lines =
            format!("*:*:other:*:wrong\n127.0.0.1:{}:*:ambient:a\\:b\\\\c d\n", port(&server));
        project.write(".pgpass", lines);
        std::fs::set_permissions(project.path(".pgpass"), PermissionsExt::from_mode(mode)).unwrap();
        project
    };
    for (project, url, said) in [
        (
            project("PGPASSWORD", r"a:b\c d"),
            format!("{}/ambient", as_user(&server, "ambient")),
            "from PGPASSWORD",
        ),
        (with_file(0o600), keywords.clone(), ".pgpass"),
        (
            project("PGPASSWORD", "wrong"),
            format!(r"{keywords} password='a:b\\c d'"),
            "secrets/ambient. Next",
        ),
    ] {
        project.run(&["init", &url]).exits(0).says(said).never_says("a:b");
        assert!(!String::from_utf8(project.read("catalog.toml")).unwrap().contains("a:b"));
        assert_eq!(project.sync(0), "created 3");
    }
    with_file(0o644).run(&["init", &keywords]).exits(0).never_says("secrets");
}

#[test]
#[ignore = "needs servers"]
fn a_postgres_store_is_the_primary_among_its_hosts() {
    Postgres::create("two_hosts", "");
    let [primary, standby] = ["TEST_POSTGRES", "TEST_STANDBY"].map(setting);
    let ports = format!("{},{}", port(&standby), port(&primary));
    let project = Project::sqlite("CREATE TABLE t (x)");
    let store = format!(
        "host=127.0.0.1,127.0.0.1 port={ports} user=postgres password=test dbname=two_hosts"
    );
    project.source("sqlite:db.sqlite", &format!("[catalog]\nstore = '{store}'"));
    assert_eq!(project.sync(0), "created 2");
    assert!(
        Postgres::connect("two_hosts").number("SELECT count(*) FROM tributary.entry_groups") > 0
    );
}
