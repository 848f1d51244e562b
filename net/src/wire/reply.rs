//! A server's reply, read whole.

use reqwest::StatusCode;
use reqwest::header::HeaderMap;

pub(crate) struct RawReply {
    pub(crate) status: StatusCode,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Vec<u8>,
}
