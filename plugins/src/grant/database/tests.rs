//! Reading logins.

use secrecy::ExposeSecret;
use tributary_net::TlsMode;

use super::*;

fn parse(url: &str) -> Result<Database, String> {
    Database::parse(url, Path::new("/etc"), None, TlsSettings::default())
}

fn login(url: &str) -> ServerLogin {
    match parse(url).unwrap() {
        Database::Postgres(login) | Database::Mysql(login) => login,
        _ => panic!("{url} has no login"),
    }
}

#[test]
fn urls_are_read_as_other_tools_write_them() {
    for (url, shown) in [
        ("postgresql+psycopg2://u:pw@db.example.com/shop", "postgres://u@db.example.com:5432/shop"),
        ("jdbc:mariadb://[::1]:3307/a%20b?user=u&password=pw", "mysql://u@[::1]:3307/a b"),
        ("postgres://u@/shop?host=/run/postgresql", "postgres://u@/run/postgresql/shop"),
        ("postgis://u@h/d", "postgres://u@h:5432/d"),
        ("mysql2://u@h/d?encoding=utf8mb4&pool=5", "mysql://u@h:3306/d"),
        ("sqlite:data/100%.db", "sqlite:/etc/data/100%.db"),
        ("sqlite:///var/shop.db", "sqlite:/var/shop.db"),
    ] {
        assert_eq!(parse(url).unwrap().to_string(), shown);
    }
}

#[test]
fn a_password_is_read_or_refused_but_never_shown() {
    for (typed, meant) in [("p@ss", "p@ss"), ("100%", "100%"), ("a$b:c", "a$b:c"), ("a%2Fb", "a/b")]
    {
        let login = login(&format!("postgres://u:{typed}@h/d"));
        assert!(!format!("{login:?}").contains(meant));
        assert_eq!(login.password.unwrap().expose_secret(), meant);
    }
    for typed in
        ["hunter/2", "12/hunter", "12#hunter", "12?hunter", "12?hunter=2", "12?host=hunter"]
    {
        let error = parse(&format!("postgres://u:{typed}@h/d")).unwrap_err();
        assert!(error.contains("`password`") && !error.contains("hunter"), "{error}");
    }
}

#[test]
fn tls_is_verified_in_full_except_on_loopback() {
    for (url, mode) in [
        ("postgres://u@db.example.com", TlsMode::VerifyFull),
        ("postgres://u@localhost.example.com", TlsMode::VerifyFull),
        ("postgres://u@127.0.0.1", TlsMode::Prefer),
        ("postgres://u@localhost?sslrootcert=ca.pem", TlsMode::VerifyFull),
        ("mysql://u@db.example.com?ssl-mode=REQUIRED", TlsMode::Require),
    ] {
        assert_eq!(tls_mode(url), mode, "{url}");
    }
}

fn tls_mode(url: &str) -> TlsMode {
    let login = login(url);
    login.tls_mode(&login.addresses[0])
}

#[test]
fn what_providers_print_is_read() {
    for (url, shown) in [
        (
            "postgres://u.x:pw@pooler.example.com:6543/d?sslmode=require&supa=base-pooler.x",
            "postgres://u.x@pooler.example.com:6543/d",
        ),
        (
            "postgresql://u:pw@h/d?schema=public&connection_limit=1&pgbouncer=true",
            "postgres://u@h:5432/d",
        ),
        (
            "jdbc:mysql://h/d?user=u&useSSL=false&allowPublicKeyRetrieval=true&serverTimezone=UTC",
            "mysql://u@h:3306/d",
        ),
        (
            "postgres://u@a:1,[::1],c:3/d?target_session_attrs=read-write",
            "postgres://u@a:1,[::1]:5432,c:3/d",
        ),
        ("jdbc:mysql:replication://a,b:3307/d?user=u", "mysql://u@a:3306,b:3307/d"),
        (r"host=a,b port = 1 user='o\'d d' dbname=my\ db", "postgres://o'd d@a:1,b:1/my db"),
    ] {
        assert_eq!(parse(url).unwrap().to_string(), shown);
    }
}

#[test]
fn the_harmless_settings_of_frameworks_are_ignored() {
    for url in [
        "postgresql://u@far/d?serverVersion=16&charset=utf8",
        "postgres://u@far/d?statement_timeout=5000&encoding=unicode&assumeMinServerVersion=9.4",
        "postgres://u@far/d?pool_max_conn_lifetime=1h&default_query_exec_mode=exec",
        "postgresql+asyncpg://u@far/d?prepared_statement_cache_size=0",
        "mysql://u@far/d?serverVersion=8.0.32&charset=utf8mb4",
        "mysql://u@far/d?useJDBCCompliantTimezoneShift=true&useCursorFetch=true",
        "mysql://u@far/d?allowNativePasswords=true&allowOldPasswords=false",
    ] {
        assert_eq!(tls_mode(url), TlsMode::VerifyFull, "{url}");
    }
}

#[test]
fn an_empty_value_names_no_file() {
    let url = "postgres://u@localhost?sslcert=&sslkey=&sslrootcert=&sslcrl=";
    let tls = login(url).tls;
    assert_eq!([tls.ca, tls.cert, tls.key], [None, None, None]);
    assert_eq!(tls_mode(url), TlsMode::Prefer);
}

#[test]
fn every_spelling_of_tls_is_honoured() {
    for (url, mode) in [
        ("postgres://u@localhost?channel_binding=require", TlsMode::Require),
        ("jdbc:postgresql://localhost/d?user=u&ssl=true", TlsMode::Require),
        ("postgres://u@far?ssl=true", TlsMode::VerifyFull),
        ("postgres://u@localhost?sslrootcert=system", TlsMode::VerifyFull),
        ("postgres://u@far?sslmode=no-verify", TlsMode::Require),
        ("mysql://u@far?useSSL=false", TlsMode::Disable),
        ("mysql://u@far?useSSL=false&sslMode=VERIFY_IDENTITY", TlsMode::VerifyFull),
        ("mysql://u@localhost?useSSL=true&requireSSL=true", TlsMode::Require),
        ("mysql://u@far?useSSL=true&verifyServerCertificate=false", TlsMode::Require),
        ("mysql://u@localhost?verifyServerCertificate=true", TlsMode::VerifyCa),
        ("mysql://u@localhost?sslaccept=strict", TlsMode::VerifyFull),
        (r#"mysql://u@localhost?ssl={"rejectUnauthorized":true}"#, TlsMode::VerifyFull),
    ] {
        assert_eq!(tls_mode(url), mode, "{url}");
    }
}

#[test]
fn what_cannot_be_honoured_is_named_unless_it_may_be_a_piece_of_a_password() {
    for (url, named) in [
        ("postgres://u@h?gssencmode=require", "`gssencmode`"),
        ("postgres://u@h?require_auth=scram-sha-256", "`require_auth`"),
        ("postgres://u@h?sslcrl=revoked.pem", "`sslcrl`"),
        ("postgres://u@h?ssl_min_protocol_version=TLSv1.3", "`ssl_min_protocol_version`"),
        ("postgres://u@h?channel_binding=requier", "`channel_binding`"),
        ("postgres://u@h?sslmode=disable&channel_binding=require", "`channel_binding`"),
        ("postgres://u@h?sslrootcert=system&sslmode=require", "`sslrootcert`"),
        ("mysql://u@h?channel_binding=require", "`channel_binding`"),
        ("mysql://u@h?useSSL=false&requireSSL=true", "`requireSSL`"),
        ("postgres://u:p@ss?hunter=2@h/d", "parameter number 1"),
        ("postgres://h/d?user=u&password=a&hunter=2", "parameter number 3"),
        ("postgres://h/d?user=u&pass_word=a&hunter=2", "parameter number 3"),
        ("mysql://u@h?allowNativePasswords=false", "`allowNativePasswords`"),
        ("user=u password=a hunter", "parameter number 3"),
    ] {
        let error = parse(url).unwrap_err();
        assert!(error.contains(named) && !error.contains("hunter"), "{url}: {error}");
    }
}
