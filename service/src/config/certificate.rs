//! The daemon's own certificate.

use std::sync::Arc;

use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use super::settings::TlsFiles;

pub(crate) fn tls_config(TlsFiles { cert, key }: &TlsFiles) -> Result<Arc<ServerConfig>, String> {
    let chain =
        CertificateDer::pem_file_iter(cert).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let chain = chain.map_err(|error| {
        format!("`serve.tls.cert` {} gives no PEM certificate: {error}", cert.display())
    })?;
    let private = PrivateKeyDer::from_pem_file(key).map_err(|error| {
        format!("`serve.tls.key` {} gives no unencrypted PEM key: {error}", key.display())
    })?;
    #[allow(deprecated, reason = "ring is the one provider that is built")]
    let config = ServerConfig::builder().with_no_client_auth().with_single_cert(chain, private);
    let config = config.map_err(|error| {
        format!(
            "`serve.tls`: {} and {} are not a certificate and its key: {error}",
            cert.display(),
            key.display()
        )
    })?;
    Ok(Arc::new(config))
}
