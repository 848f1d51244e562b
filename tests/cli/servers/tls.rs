//! TLS with a private CA. The servers' certificate is for `localhost`, and not for its address.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use ring::signature::{RSA_PKCS1_2048_8192_SHA256, RsaKeyPair, UnparsedPublicKey};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};
use serde_json::{Value, json};

use super::{Mysql, Postgres, as_user, setting};
use crate::fake::hive::Metastore;
use crate::fake::http::{Server, reply};
use crate::fake::iceberg::Catalog;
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

pub(super) fn certificate_file(name: &str) -> String {
    format!("{}/{name}", setting("TEST_CERTIFICATES"))
}

/// The servers' certificate, for a scripted server that also wants the client's.
#[allow(deprecated, reason = "as in the product")]
pub(super) fn server_tls() -> Option<Arc<ServerConfig>> {
    let [ca, own] = ["ca.pem", "server.pem"]
        .map(|name| CertificateDer::from_pem_file(certificate_file(name)).unwrap());
    let mut roots = RootCertStore::empty();
    roots.add(ca).unwrap();
    let clients = WebPkiClientVerifier::builder(roots.into()).build().unwrap();
    let key = PrivateKeyDer::from_pem_file(certificate_file("server.key")).unwrap();
    Some(
        ServerConfig::builder()
            .with_client_cert_verifier(clients)
            .with_single_cert(vec![own], key)
            .unwrap()
            .into(),
    )
}

#[test]
#[ignore = "needs certificates"]
fn http_and_tcp_take_a_private_ca_and_a_client_certificate() {
    let (web, metastore) = (
        Server::with_tls(server_tls(), |_| reply(200, "{}")),
        Metastore::with_tls(server_tls(), []),
    );
    for (connector, url) in [
        ("iceberg-rest", web.url),
        ("hive", format!("thrift://localhost:{}", metastore.address.port())),
    ] {
        let check = |url: &str, tls: &str| {
            let project = Project::empty();
            project.connect(
                connector,
                url,
                &format!(
                    "tls = {{ {} }}\nhttp.retries = 0",
                    tls.replace('@', &setting("TEST_CERTIFICATES"))
                ),
            );
            project.run(&["check"])
        };
        let whole = "ca = '@/ca.pem', cert = '@/client.pem', key = '@/client.key'";
        check(&url, whole).exits(0);
        check(&url.replace("localhost", "127.0.0.1"), whole).exits(1).says("not valid for name");
        check(&url, "ca = '@/other-ca.pem'").exits(1).says("unknown authority");
        check(&url, "ca = '@/ca.pem'").exits(1);
    }
}

#[test]
#[ignore = "needs certificates"]
fn a_google_service_account_proves_itself_with_a_signed_assertion() {
    let pem = std::fs::read_to_string(certificate_file("client.key")).unwrap();
    let key =
        RsaKeyPair::from_pkcs8(PrivateKeyDer::from_pem_slice(pem.as_bytes()).unwrap().secret_der())
            .unwrap();
    let (catalog, tokens) = (
        Catalog::of(&["n/t"]),
        Server::start(|_| reply(200, json!({"access_token": "issued", "expires_in": 3599}))),
    );
    catalog.quirk(|request| {
        ((request.header("authorization"), request.header("x-goog-user-project"))
            != ("Bearer issued", "p"))
            .then(|| reply(401, ""))
    });
    let project = catalog.project(
        "auth = { type = 'google', key_file = 'key.json' }\nhttp.headers.x-goog-user-project = 'p'",
    );
    project.write("key.json", "{}");
    project.run(&["sync"]).exits(1).says("not the JSON key of a Google service account");
    project.write("key.json", json!({"client_email": "reader@example.com", "private_key": pem, "token_uri": format!("{}/token", tokens.url)}).to_string());
    assert_eq!(project.sync(0), "created 2");

    let assertion = tokens.requests()[0].parameter("assertion").unwrap();
    let (signed, signature) = assertion.rsplit_once('.').unwrap();
    let decode = |part: &str| BASE64_URL_SAFE_NO_PAD.decode(part).unwrap();
    UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, key.public())
        .verify(signed.as_bytes(), &decode(signature))
        .unwrap();
    let claims: Value = serde_json::from_slice(&decode(signed.split_once('.').unwrap().1)).unwrap();
    assert_eq!(
        (&claims["iss"], &claims["aud"]),
        (&json!("reader@example.com"), &json!(format!("{}/token", tokens.url)))
    );
}
