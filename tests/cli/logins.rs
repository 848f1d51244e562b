//! The ways to log in to an HTTP source. All are tried against scripted servers only.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use ring::{digest, hmac};
use serde_json::json;

use crate::fake::http::{Reply, Request, Server, reply};
use crate::fake::iceberg::Catalog;
use crate::project::{Project, Ran};

const UNRESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const ROLE: &str = "arn:aws:iam::123456789012:role/reader";

fn token(number: usize, seconds: u64) -> Reply {
    reply(
        200,
        json!({"access_token": format!("token{number}"), "token_type": "bearer", "expires_in": seconds}),
    )
}

fn oauth(more: &str) -> String {
    format!("auth = {{ type = 'oauth2', client_secret = 'hunter2&'{more} }}")
}

#[test]
fn fixed_credentials_go_with_every_request() {
    for (auth, name, value) in [
        ("type = 'bearer', token = 'hunter2'", "authorization", "Bearer hunter2"),
        ("type = 'basic', username = 'u', password = 'p@ss'", "authorization", "Basic dTpwQHNz"),
        ("type = 'header', name = 'X-Api-Key', value = 'hunter2'", "x-api-key", "hunter2"),
    ] {
        let catalog = Catalog::of(&["n/t"]);
        catalog.quirk(move |request| (request.header(name) != value).then(|| reply(401, "")));
        assert_eq!(catalog.project(&format!("auth = {{ {auth} }}")).sync(0), "created 2");
        catalog.project("").run(&["sync"]).exits(1).says("status 401; the source needs an `auth`");
    }
}

#[test]
fn a_mistake_in_auth_is_named_and_shows_no_secret() {
    let catalog = Catalog::of(&[]);
    for (line, message) in [
        ("auth = { type = 'oauth', client_secret = 'hunter2' }", "must be one of bearer, basic"),
        ("auth = { type = 'oauth2', client_secert = 'hunter2' }", "did you mean `client_secret`?"),
        ("auth = { token = 'hunter2' }", "needs `type`"),
        ("auth = { type = 'basic', password = 'hunter2' }", "needs `username`"),
        ("auth = { type = 'sigv4', region = 'r', service = 'glue' }", "`credentials = \"chain\"`"),
        ("password = 'hunter2'", "give the login in `auth`"),
        ("http.concurrency = 0", "from 1 to 128"),
        ("http.headers.x = \"hunter2\\nother: x\"", "line break"),
        ("allow_hosts = ['https://example.com']", "expected HOST"),
    ] {
        catalog
            .project(line)
            .run(&["sync"])
            .exits(2)
            .says("catalog.toml:")
            .says(message)
            .never_says("hunter2");
    }
    Project::of(&catalog.server.url)
        .run(&["sync"])
        .exits(2)
        .says("needs a `url` such as \"postgres");
    assert!(catalog.server.requests().is_empty());
}

#[test]
fn the_client_secret_goes_only_to_the_token_url_and_the_token_only_to_the_source() {
    let (catalog, tokens) = (Catalog::of(&["n/t"]), Server::start(|_| token(1, 3600)));
    catalog.edit(|contents| {
        contents.config = json!({"overrides": {"oauth2-server-uri": "/elsewhere"}})
    });
    let project = catalog.project(&format!(
        "{}\nhttp.headers.x-realm = 'r'",
        oauth(&format!(", client_id = 'me', token_url = '{}/t'", tokens.url))
    ));
    project.sync(0);
    let [asked] = &tokens.requests()[..] else { panic!("not one request for a token") };
    let form = ["grant_type", "client_id", "client_secret", "scope"]
        .map(|name| asked.parameter(name).unwrap());
    assert_eq!(
        (form, asked.header("x-realm")),
        (["client_credentials", "me", "hunter2&", "catalog"].map(String::from), "")
    );
    assert!(
        catalog
            .server
            .requests()
            .iter()
            .all(|request| request.header("authorization") == "Bearer token1"
                && !format!("{request:?}").contains("hunter2"))
    );

    let target = catalog.server.url.clone();
    let redirecting = Server::start(move |_| reply(307, "").with("location", &target));
    catalog
        .project(&oauth(&format!(", token_url = '{}'", redirecting.url)))
        .run(&["sync"])
        .exits(1)
        .says("gave no token, with status 307");
    assert!(catalog.server.requests().is_empty());
}

#[test]
fn the_scope_can_be_set_and_the_client_id_left_out() {
    let catalog = Catalog::of(&["n/t"]);
    catalog.quirk(|request| {
        let right = request.parameter("scope").as_deref() == Some("session:role:READER") && request.parameter("client_id").is_none();
        let refusal = json!({"error": "invalid_scope", "error_description": format!("for {:?}", request.parameter("client_secret"))});
        (request.path() == "/v1/oauth/tokens").then(|| if right { token(1, 60) } else { reply(400, refusal) })
    });
    catalog.project(&oauth(", scope = 'session:role:READER'")).sync(0);
    catalog.project(&oauth("")).run(&["sync"]).exits(1).says("invalid_scope").never_says("hunter2");
}

#[test]
fn a_server_that_takes_the_secret_only_by_http_basic_gives_a_token() {
    let issued = AtomicUsize::new(0);
    let tokens = Server::start(move |request| {
        // `my+app:hunter2%26`
        let is_right = request.header("authorization") == "Basic bXkrYXBwOmh1bnRlcjIlMjY="
            && request.parameter("client_secret").is_none()
            && request.parameter("scope").as_deref() == Some("catalog");
        let quoted = format!("{} {}", request.header("authorization"), request.body);
        match is_right {
            true => token(issued.fetch_add(1, Ordering::Relaxed), 3600),
            false => reply(401, json!({"error": "invalid_client", "error_description": quoted})),
        }
    });
    let catalog = Catalog::of(&["n/t"]);
    catalog.quirk(|request| {
        (request.header("authorization") == "Bearer token0").then(|| reply(401, ""))
    });
    let project = |id| {
        catalog.project(&oauth(&format!(", client_id = '{id}', token_url = '{}'", tokens.url)))
    };
    assert_eq!(project("my app").sync(0), "created 2");
    assert_eq!(tokens.requests().len(), 3, "the form is tried once, and not for the renewal");
    project("other")
        .run(&["sync"])
        .exits(1)
        .says("by HTTP Basic")
        .says("invalid_client: Basic ***")
        .never_says("hunter2");
}

#[test]
fn a_token_is_not_used_once_it_has_expired() {
    let (catalog, issued) = (Catalog::of(&["n/a", "n/b"]), AtomicUsize::new(0));
    catalog.quirk(move |request| {
        if request.path().contains("/tables/") {
            std::thread::sleep(Duration::from_secs(1));
        }
        (request.method == "POST").then(|| token(issued.fetch_add(1, Ordering::Relaxed), 1))
    });
    catalog.project(&format!("{}\nhttp.concurrency = 1", oauth(""))).sync(0);
    let mut loads = catalog.server.requests();
    loads.retain(|request| request.path().contains("/tables/"));
    let [first, second] = &loads[..] else { panic!("not two tables were loaded") };
    assert_ne!(first.header("authorization"), second.header("authorization"));
}

#[test]
fn a_refused_token_is_renewed_once_and_a_second_refusal_fails_the_run() {
    for (status, good_from, code) in [(401, 2, 0), (419, 2, 0), (401, 99, 1)] {
        let catalog = Catalog::of(&["n/a", "n/b", "n/c"]);
        let issued = AtomicUsize::new(0);
        catalog.quirk(move |request| {
            match request.header("authorization").strip_prefix("Bearer token") {
                None => Some(token(issued.fetch_add(1, Ordering::Relaxed) + 1, 3600)),
                Some(number) => (request.target.contains("/tables/")
                    && number.parse::<u32>().unwrap() < good_from)
                    .then(|| reply(status, "")),
            }
        });
        let ran = catalog.project(&oauth("")).run(&["sync"]).exits(code);
        if code == 0 {
            assert_eq!(
                catalog.server.requests().iter().filter(|request| request.method == "POST").count(),
                2
            );
        } else {
            ran.says("refused the login with status 401");
        }
    }
}

/// The key id, region and service of a request whose signature is right for this secret.
fn signer(request: &Request, secret: &str) -> Option<String> {
    let parts: Vec<&str> = request
        .header("authorization")
        .strip_prefix("AWS4-HMAC-SHA256 ")?
        .split(',')
        .filter_map(|part| Some(part.split_once('=')?.1))
        .collect();
    let [credential, signed, signature] = parts[..] else { return None };
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    let hash = |text: &str| hex(digest::digest(&digest::SHA256, text.as_bytes()).as_ref());
    let encode = |text: &str| utf8_percent_encode(text, UNRESERVED).to_string();
    let path: Vec<String> = request.path().split('/').map(encode).collect();
    let query = url::form_urlencoded::parse(
        request.target.split_once('?').unwrap_or_default().1.as_bytes(),
    );
    let mut query: Vec<String> =
        query.map(|(key, value)| format!("{}={}", encode(&key), encode(&value))).collect();
    query.sort();
    let headers: String =
        signed.split(';').map(|name| format!("{name}:{}\n", request.header(name))).collect();
    let canonical = [
        &request.method,
        &path.join("/"),
        &query.join("&"),
        &headers,
        signed,
        &hash(&request.body),
    ]
    .join("\n");
    let (id, scope) = credential.split_once('/')?;
    let to_sign =
        ["AWS4-HMAC-SHA256", request.header("x-amz-date"), scope, &hash(&canonical)].join("\n");
    let mac = |key: Vec<u8>, text: &str| {
        hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), text.as_bytes()).as_ref().to_vec()
    };
    let expected =
        scope.split('/').chain([to_sign.as_str()]).fold(format!("AWS4{secret}").into_bytes(), mac);
    (hex(&expected) == signature && signed.contains("host")).then(|| format!("{id}{}", &scope[8..]))
}

/// A catalog like S3 Tables, which takes only requests signed with these keys.
fn aws_catalog(id: &'static str, secret: &'static str, session_token: &'static str) -> Catalog {
    let (catalog, prefix) =
        (Catalog::of(&["n/a b+c"]), "arn%3Aaws%3As3tables%3Ar%3A1%3Abucket%2Fb");
    catalog.edit(|contents| {
        (contents.config, contents.prefix) =
            (json!({"overrides": {"prefix": prefix}}), format!("{prefix}/"))
    });
    catalog.quirk(move |request| {
        let signed =
            signer(request, secret) == Some(format!("{id}/eu-west-1/s3tables/aws4_request"));
        (!signed || request.header("x-amz-security-token") != session_token).then(|| reply(403, ""))
    });
    catalog
}

fn aws_project(catalog: &Catalog, keys: &str) -> Project {
    let auth =
        format!("auth = {{ type = 'sigv4', region = 'eu-west-1', service = 's3tables', {keys} }}");
    let mut project =
        catalog.project(&format!("{auth}\noptions.warehouse = 'arn:aws:s3tables:r:1:bucket/b c'"));
    let environment = [
        ("AWS_ACCESS_KEY_ID", "ambient"),
        ("AWS_SECRET_ACCESS_KEY", "ambientsecret"),
        ("AWS_SESSION_TOKEN", "ambienttoken"),
        ("AWS_EC2_METADATA_DISABLED", "true"),
    ];
    project.env.extend(environment.map(|(name, value)| (name, value.into())));
    project
}

#[test]
fn sigv4_signs_with_the_given_keys_and_with_ambient_ones_only_if_asked() {
    let (given, ambient) =
        (aws_catalog("id", "secret", ""), aws_catalog("ambient", "ambientsecret", "ambienttoken"));
    let keys = "access_key_id = 'id', secret_access_key = 'secret'";
    assert_eq!(aws_project(&given, keys).sync(0), "created 2");
    aws_project(&ambient, keys).run(&["sync"]).exits(1).says("status 403");
    assert_eq!(aws_project(&ambient, "credentials = 'chain'").sync(0), "created 2");
}

#[test]
fn sigv4_assumes_a_role_with_keys_or_a_web_identity() {
    let sts = Server::start(|request| {
        let action = request.parameter("Action").unwrap();
        let proven = match action.as_str() {
            "AssumeRole" => {
                signer(request, "secret")
                    .is_some_and(|signer| signer.starts_with("id/eu-west-1/sts"))
                    && request.parameter("ExternalId").is_some()
            }
            _ => request.parameter("WebIdentityToken").as_deref() == Some("the-jwt"),
        };
        if !proven || request.parameter("RoleArn").as_deref() != Some(ROLE) {
            return reply(
                403,
                "<ErrorResponse><Error><Code>AccessDenied</Code><Message>No</Message></Error></ErrorResponse>",
            );
        }
        let expiry = jiff::Timestamp::now() + Duration::from_secs(3600);
        let keys = "<AccessKeyId>ASIAROLE00000000EXAM</AccessKeyId><SecretAccessKey>rolesecret</SecretAccessKey><SessionToken>session</SessionToken>";
        reply(
            200,
            format!(
                "<{action}Response><{action}Result><Credentials>{keys}<Expiration>{expiry:.0}</Expiration></Credentials></{action}Result></{action}Response>"
            ),
        )
    });
    let catalog = aws_catalog("ASIAROLE00000000EXAM", "rolesecret", "session");
    let project = |proof: &str| {
        aws_project(&catalog, &format!("role_arn = '{ROLE}', sts_url = '{}', {proof}", sts.url))
    };
    for proof in [
        "access_key_id = 'id', secret_access_key = 'secret', external_id = 'ext'",
        "web_identity_token_file = 'jwt'",
    ] {
        let project = project(proof);
        project.write("jwt", "the-jwt");
        assert_eq!((project.sync(0).as_str(), sts.requests().len()), ("created 2", 1));
    }
    project("access_key_id = 'id', secret_access_key = 'hunter2'")
        .run(&["sync"])
        .exits(1)
        .says("AccessDenied")
        .never_says("hunter2");
}

fn aws_error(status: u16, code: &str, message: &str) -> Reply {
    reply(status, json!({"message": message})).with("x-amzn-ErrorType", code)
}

fn many_tables(count: usize) -> Catalog {
    let names: Vec<String> = (0..count).map(|n| format!("n/t{n}")).collect();
    Catalog::of(&names.iter().map(String::as_str).collect::<Vec<_>>())
}

/// A project on AWS's chain that finds no keys but those that `instance`, a metadata service, gives.
fn instance_project(catalog: &Catalog, instance: &Server) -> Project {
    let mut project = aws_project(catalog, "credentials = 'chain'");
    project.env = vec![("AWS_EC2_METADATA_SERVICE_ENDPOINT", instance.url.clone())];
    project.env.push(("HOME", project.path("").display().to_string()));
    project
}

fn sync_on_instance(project: &Project) -> Ran {
    let mut command = project.command(&["sync"]);
    for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("AWS_")) {
        command.env_remove(name);
    }
    Ran::of(command.envs(project.env.iter().cloned()))
}

/// Each time that it is asked, it gives keys with the next session token: `session0`, `session1`.
fn metadata_service() -> Server {
    let issued = AtomicUsize::new(0);
    Server::start(move |request| match request.path() {
        "/latest/api/token" => reply(200, "ticket"),
        "/latest/meta-data/iam/security-credentials/" => reply(200, "reader"),
        _ => {
            let expiry = jiff::Timestamp::now() + Duration::from_secs(3600);
            let token = format!("session{}", issued.fetch_add(1, Ordering::Relaxed));
            let keys = json!({"Code": "Success", "AccessKeyId": "id", "SecretAccessKey": "secret",
                "Token": token, "Expiration": format!("{expiry:.0}")});
            reply(200, keys)
        }
    })
}

#[test]
fn expired_aws_credentials_are_renewed_or_fail_the_run() {
    let catalog = many_tables(200);
    let expire_at = |last: usize, answer: Reply| {
        let asked = AtomicUsize::new(0);
        catalog.quirk(move |request| {
            let is_old = request.header("x-amz-security-token") == "session0";
            (is_old && asked.fetch_add(1, Ordering::Relaxed) >= last).then(|| answer.clone())
        });
    };
    let expired = aws_error(403, "ExpiredTokenException:http://example.com/", "It is expired");
    let instance = metadata_service();
    expire_at(50, expired.clone());
    sync_on_instance(&instance_project(&catalog, &instance)).exits(0).says("201 created");
    let renewals = instance.requests().into_iter().filter(|one| one.path().ends_with("/reader"));
    assert_eq!(renewals.count(), 2);

    let keys = "access_key_id = 'id', secret_access_key = 'secret', session_token = 'session0'";
    for (answer, code) in [
        (expired, "403 (ExpiredTokenException)"),
        (reply(400, "<Error><Code>ExpiredToken</Code></Error>"), "400 (ExpiredToken)"),
        (reply(400, json!({"__type": "a.b#UnrecognizedClientException"})), "400 (Unrecognized"),
    ] {
        expire_at(50, answer);
        aws_project(&catalog, keys)
            .run(&["sync"])
            .exits(1)
            .says(&format!("refused the login with status {code}"));
    }
}

#[test]
fn a_login_that_lapses_is_not_taken_for_a_server_without_views() {
    let (catalog, asked) = (Catalog::of(&["n/t"]), AtomicUsize::new(0));
    catalog.quirk(move |request| {
        let is_top = request.target.starts_with("/v1/namespaces?pageToken");
        let has_lapsed = is_top && asked.fetch_add(1, Ordering::Relaxed) > 0;
        (has_lapsed || request.path().ends_with("/views")).then(|| reply(401, ""))
    });
    catalog.project("").run(&["sync"]).exits(1).says("refused the login");
}

#[test]
fn glues_throttling_is_waited_out() {
    let throttled = aws_error(400, "ThrottlingException", "Rate exceeded");
    let (catalog, answer) = (many_tables(20), throttled.clone());
    // Each request is throttled more often than a failure would be retried.
    let tries = std::sync::Mutex::new(std::collections::HashMap::<String, u32>::new());
    catalog.quirk(move |request| {
        let mut tries = tries.lock().unwrap();
        let count = tries.entry(request.target.clone()).or_default();
        *count += 1;
        (*count <= 2).then(|| answer.clone())
    });
    catalog
        .project("http.retries = 1")
        .run(&["sync"])
        .exits(0)
        .says("21 created")
        .never_says("warning");

    catalog.quirk(move |request| request.path().ends_with("/views").then(|| throttled.clone()));
    catalog
        .project("http.retries = 0")
        .run(&["sync"])
        .exits(3)
        .says("ThrottlingException: Rate exceeded");
}

#[test]
fn an_instances_credentials_never_pass_through_a_proxy() {
    let (catalog, proxy) = (Catalog::of(&["n/t"]), Server::start(|_| reply(403, "")));
    let mut project = instance_project(&catalog, &metadata_service());
    project.env.extend(["HTTP_PROXY", "http_proxy"].map(|name| (name, proxy.url.clone())));
    project.env.extend(["NO_PROXY", "no_proxy"].map(|name| (name, String::new())));
    sync_on_instance(&project).exits(0).says("2 created");
    assert!(proxy.requests().is_empty());

    project.configure(&format!("http.proxy = '{}'", proxy.url));
    sync_on_instance(&project).exits(1).says("status 403");
    let [signed] = &proxy.requests()[..] else { panic!("not one request came to the proxy") };
    assert!(
        signed.target.starts_with(&catalog.server.url)
            && !signed.header("authorization").is_empty()
    );
}
