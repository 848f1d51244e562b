//! Reading a request's body, within the limits.

use std::io::Read;
use std::time::Duration;

use flate2::read::MultiGzDecoder;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::HeaderMap;
use hyper::body::{Body as _, Bytes, Incoming};
use hyper::header::CONTENT_ENCODING;
use tokio::time::timeout;
use tributary_service::RequestLimits;

use super::{Code, Result, Status, blocking};

/// How long the rest of a refused body is taken in.
const LINGER: Duration = Duration::from_secs(10);

/// The whole body, unpacked if it came gzipped.
pub(super) async fn read(
    body: &mut Incoming,
    headers: &HeaderMap,
    limits: RequestLimits,
) -> Result<Bytes> {
    let encoding = headers.get(CONTENT_ENCODING).map(|name| name.as_bytes().to_ascii_lowercase());
    let is_gzipped = match encoding.as_deref() {
        None | Some(b"identity") => false,
        Some(b"gzip" | b"x-gzip") => true,
        Some(_) => return Err(Status::invalid("the only Content-Encoding that is taken is gzip")),
    };
    let sent = receive(body, limits).await?;
    if !is_gzipped || sent.is_empty() {
        return Ok(sent);
    }
    blocking(limits.timeout, move || unpack(&sent, limits.body)).await
}

async fn receive(body: &mut Incoming, limits: RequestLimits) -> Result<Bytes> {
    let RequestLimits { body: limit, timeout: patience, .. } = limits;
    if body.size_hint().lower() > limit as u64 {
        return Err(too_large(limit));
    }
    match timeout(patience, Limited::new(body, limit).collect()).await {
        Ok(Ok(body)) => Ok(body.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large(limit)),
        Ok(Err(error)) => Err(Status::invalid(format!("the body can't be read: {error}"))),
        Err(_) => Err(Status::new(
            Code::TooSlow,
            format!("the body did not come within {patience:?} (`serve.limits.timeout`)"),
        )),
    }
}

fn unpack(gzipped: &[u8], limit: usize) -> Result<Bytes> {
    let mut unpacked = Vec::new();
    MultiGzDecoder::new(gzipped)
        .take(limit as u64 + 1)
        .read_to_end(&mut unpacked)
        .map_err(|error| Status::invalid(format!("the body is not valid gzip: {error}")))?;
    if unpacked.len() > limit { Err(too_large(limit)) } else { Ok(unpacked.into()) }
}

fn too_large(limit: usize) -> Status {
    let why = format!("the body is over the limit of {limit} bytes (`serve.limits.body`)");
    Status::new(Code::TooLarge, why)
}

/// Throws away the rest of a body that was refused. Closing the connection at once would break the
/// client's pipe, and it would never read why.
pub(super) fn discard(mut body: Incoming) {
    if !body.is_end_stream() {
        let drain = async move { while let Some(Ok(_)) = body.frame().await {} };
        tokio::spawn(timeout(LINGER, drain));
    }
}
