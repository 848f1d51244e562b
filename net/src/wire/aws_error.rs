//! Reading AWS's error codes. Its statuses say too little: a throttled request may get a 400, and
//! expired credentials get the same 403 as a denied table.

use serde_json::Value;

use super::reply::RawReply;

const THROTTLING: [&str; 9] = [
    "ProvisionedThroughputExceededException",
    "RequestLimitExceeded",
    "RequestThrottled",
    "RequestThrottledException",
    "SlowDown",
    "ThrottledException",
    "Throttling",
    "ThrottlingException",
    "TooManyRequestsException",
];

/// The credentials or the signature are at fault, whatever was asked for.
const REFUSED_LOGIN: [&str; 11] = [
    "ExpiredToken",
    "ExpiredTokenException",
    "InvalidAccessKeyId",
    "InvalidClientTokenId",
    "InvalidSignatureException",
    "InvalidToken",
    "RequestExpired",
    "RequestTimeTooSkewed",
    "SignatureDoesNotMatch",
    "TokenRefreshRequired",
    "UnrecognizedClientException",
];

pub(super) fn is_throttling(reply: &RawReply) -> bool {
    code_among(reply, &THROTTLING).is_some()
}

/// The error's code, if it says that the login is refused.
pub(crate) fn refused_login(reply: &RawReply) -> Option<&'static str> {
    code_among(reply, &REFUSED_LOGIN)
}

/// A code is in a header, in JSON (AWS's own or Iceberg's), or in the XML of S3 and STS.
fn code_among(reply: &RawReply, codes: &[&'static str]) -> Option<&'static str> {
    if !reply.status.is_client_error() && !reply.status.is_server_error() {
        return None;
    }
    let json: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
    let xml = String::from_utf8_lossy(&reply.body);
    let places = [
        reply.headers.get("x-amzn-errortype").and_then(|value| value.to_str().ok()),
        json["__type"].as_str(),
        json["error"]["type"].as_str(),
        xml.split_once("<Code>").and_then(|(_, rest)| rest.split('<').next()),
    ];
    // In full, a code is `namespace#Code:URL`.
    let mut given =
        places.into_iter().flatten().filter_map(|text| text.split(':').next()?.rsplit('#').next());
    given.find_map(|given| codes.iter().copied().find(|code| *code == given))
}
