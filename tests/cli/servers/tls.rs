//! TLS with a private CA. The servers' certificate is for `localhost`, and not for its address.

use super::{Mysql, Postgres, as_user, setting};
use crate::project::{Project, Ran};

/// Checks a source with this `tls` table, in which `@` stands for the folder of certificates.
fn check(url: &str, tls: &str) -> Ran {
    let project = Project::empty();
    project.source(
        url,
        &format!(
            "tls = {{ {} }}\ninclude = ['none.none.none.none']",
            tls.replace('@', &setting("TEST_CERTIFICATES"))
        ),
    );
    project.run(&["check"])
}

fn by_name(url: &str) -> String {
    url.replace("127.0.0.1", "localhost")
}

#[test]
#[ignore = "needs servers"]
fn each_mode_checks_what_it_promises() {
    for url in ["TEST_POSTGRES", "TEST_MYSQL", "TEST_MARIADB"].map(setting) {
        check(&by_name(&url), "ca = '@/ca.pem'").exits(0);
        check(&by_name(&url), "mode = 'verify-full'")
            .exits(1)
            .says("unknown authority; name that one in `tls.ca`");
        check(&by_name(&url), "ca = '@/other-ca.pem'").exits(1).says("unknown authority");
        check(&url, "ca = '@/ca.pem'").exits(1).says("not valid for name");
        check(&url, "mode = 'verify-ca', ca = '@/ca.pem'").exits(0);
        check(&url, "mode = 'verify-ca', ca = '@/other-ca.pem'").exits(1).says("unknown authority");
        check(&url, "mode = 'require'").exits(0);
        check(&url, "mode = 'disable'").exits(0);
        check(&url, "ca = '@/missing.pem'").exits(1).says("`tls.ca`").says("missing.pem");
        check(&url, "ca = '@/ca.key'").exits(1).says("holds no PEM certificate");
    }
}

#[test]
#[ignore = "needs servers"]
fn a_server_without_tls_is_refused_where_tls_is_required() {
    check(&setting("TEST_PGBOUNCER"), "mode = 'require'").exits(1).says("does not support TLS");
}

#[test]
#[ignore = "needs servers"]
fn a_client_certificate_logs_in() {
    Postgres::connect("postgres").sql("CREATE ROLE by_certificate LOGIN");
    for server in Mysql::both() {
        server.sql("CREATE USER by_certificate REQUIRE SUBJECT '/CN=by_certificate'");
    }
    for url in ["TEST_POSTGRES", "TEST_MYSQL", "TEST_MARIADB"].map(setting) {
        let url = by_name(&as_user(&url, "by_certificate"));
        check(&url, "ca = '@/ca.pem', cert = '@/client.pem', key = '@/client.key'").exits(0);
        check(&url, "ca = '@/ca.pem'").exits(1);
        check(&url, "ca = '@/ca.pem', cert = '@/client.pem'")
            .exits(1)
            .says("must be given together");
    }
}
