//! The style sheet, the scripts and the icon, which are part of the binary.

use std::sync::LazyLock;

use hyper::header::{CACHE_CONTROL, CONTENT_TYPE, HeaderValue};
use xxhash_rust::xxh3::xxh3_64;

use super::Response;

const SCRIPT: &str = "text/javascript; charset=utf-8";
const STYLE: &str = concat!(
    include_str!("assets/base.css"),
    include_str!("assets/frame.css"),
    include_str!("assets/widgets.css"),
    include_str!("assets/pages.css"),
    include_str!("assets/graph.css"),
    include_str!("assets/lineage.css"),
);
const ASSETS: [(&str, &str, &str); 7] = [
    ("console.css", "text/css; charset=utf-8", STYLE),
    ("console.js", SCRIPT, include_str!("assets/console.js")),
    ("forms.js", SCRIPT, include_str!("assets/forms.js")),
    ("graph.js", SCRIPT, include_str!("assets/graph.js")),
    ("joins.js", SCRIPT, include_str!("assets/joins.js")),
    ("lineage.js", SCRIPT, include_str!("assets/lineage.js")),
    ("icon.svg", "image/svg+xml", include_str!("assets/icon.svg")),
];

/// It is in their addresses, so a browser may keep them for good.
static VERSION: LazyLock<u64> =
    LazyLock::new(|| xxh3_64(ASSETS.map(|(.., text)| text).concat().as_bytes()));

pub(super) fn address(name: &str) -> String {
    format!("/assets/{name}?v={:x}", *VERSION)
}

pub(super) fn find(path: &str) -> Option<Response> {
    let name = path.strip_prefix("/assets/")?;
    let (_, kind, text) = ASSETS.into_iter().find(|(known, ..)| *known == name)?;
    let mut response = Response::new(text.into());
    response.headers_mut().extend([
        (CONTENT_TYPE, HeaderValue::from_static(kind)),
        (CACHE_CONTROL, HeaderValue::from_static("max-age=31536000, immutable")),
    ]);
    Some(response)
}
