//! Finding out why a connection failed, from the chain of errors that a library gives.

use std::error::Error;
use std::io;

use rustls::CertificateError;

type AnyError = dyn Error + 'static;

/// The message of the innermost cause, which is the one that says what happened.
pub fn root_cause(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

/// The error, and then each of its causes.
fn chain(error: &AnyError) -> impl Iterator<Item = &AnyError> {
    std::iter::successors(Some(error), |&error| {
        // An `io::Error` leaves the error that it wraps out of its chain of sources.
        match error.downcast_ref().and_then(io::Error::get_ref) {
            Some(wrapped) => Some(wrapped as &AnyError),
            None => error.source(),
        }
    })
}

/// The failure of TLS that caused the error, if one did.
pub fn tls_error(error: &AnyError) -> Option<&rustls::Error> {
    chain(error).find_map(AnyError::downcast_ref)
}

/// What is wrong with the server's certificate, if that caused the error.
pub fn certificate_error(error: &AnyError) -> Option<&CertificateError> {
    match tls_error(error)? {
        rustls::Error::InvalidCertificate(problem) => Some(problem),
        _ => None,
    }
}

/// Whether an I/O error of this kind is among the causes.
pub fn has_io_error(error: &AnyError, kind: io::ErrorKind) -> bool {
    chain(error).filter_map(AnyError::downcast_ref::<io::Error>).any(|cause| cause.kind() == kind)
}

/// The root cause, with advice if a `tls` setting would cure it.
pub fn explained(error: &AnyError) -> String {
    let cause = root_cause(error);
    let advice = match certificate_error(error) {
        Some(CertificateError::UnknownIssuer) => {
            "the server's certificate is from an unknown authority; name that one in `tls.ca`"
        }
        Some(CertificateError::NotValidForNameContext { .. }) => {
            "connect by a name that the certificate has, or set `tls.mode = \"verify-ca\"`"
        }
        _ => return cause,
    };
    format!("{cause} ({advice})")
}

/// Adds advice to a message that says that the server has no TLS.
pub fn with_no_tls_advice(cause: &str) -> String {
    format!("{cause} (to connect without, set `tls.mode = \"disable\"`)")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cause_is_found_by_its_type_inside_io_errors_and_not_by_its_words() {
        let unknown = rustls::Error::InvalidCertificate(CertificateError::UnknownIssuer);
        let wrapped = io::Error::other(io::Error::new(io::ErrorKind::InvalidData, unknown));
        assert!(explained(&wrapped).ends_with("name that one in `tls.ca`)"));
        assert!(has_io_error(&wrapped, io::ErrorKind::InvalidData));

        let look_alike = io::Error::other("no host named UnknownIssuer.reset.example");
        assert_eq!(explained(&look_alike), look_alike.to_string());
        assert!(!has_io_error(&look_alike, io::ErrorKind::ConnectionReset));
    }
}
