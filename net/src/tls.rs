//! TLS towards a source: the modes, the trusted certificates, and a client's own.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};

/// How much of TLS to insist on. The names are PostgreSQL's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum TlsMode {
    /// None.
    Disable,
    /// Encrypt if the server can.
    Prefer,
    /// Encrypt, whoever answers.
    Require,
    /// Also check who signed the server's certificate.
    VerifyCa,
    /// Also check that it is for this host.
    VerifyFull,
}

impl FromStr for TlsMode {
    type Err = String;

    /// Takes MySQL's names too.
    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_ascii_lowercase().replace('_', "-").as_str() {
            "disable" | "disabled" => Ok(Self::Disable),
            "prefer" | "preferred" | "allow" => Ok(Self::Prefer),
            "require" | "required" => Ok(Self::Require),
            "verify-ca" => Ok(Self::VerifyCa),
            "verify-full" | "verify-identity" => Ok(Self::VerifyFull),
            _ => {
                Err("the TLS mode must be disable, prefer, require, verify-ca or verify-full"
                    .into())
            }
        }
    }
}

/// A source's `tls` table. The files are PEM.
#[derive(Debug, Clone, Default)]
pub struct TlsSettings {
    /// By default `verify-full`; or `prefer` on loopback, unless there is a `ca`.
    pub mode: Option<TlsMode>,
    /// The certificates to trust, in place of the system's.
    pub ca: Option<PathBuf>,
    /// The client's certificate.
    pub cert: Option<PathBuf>,
    /// The client's private key.
    pub key: Option<PathBuf>,
}

impl TlsSettings {
    /// The mode that is set, or else `verify-full`.
    pub fn mode_or_verify(&self) -> TlsMode {
        match self.mode {
            // As libpq does: whoever names a CA wants it checked.
            Some(TlsMode::Require) if self.ca.is_some() => TlsMode::VerifyCa,
            Some(mode) => mode,
            None => TlsMode::VerifyFull,
        }
    }

    /// The mode for a database on this machine, which is `prefer` if neither a mode nor a `ca` is set.
    pub fn mode_on_loopback(&self) -> TlsMode {
        if self.mode.is_none() && self.ca.is_none() {
            TlsMode::Prefer
        } else {
            self.mode_or_verify()
        }
    }

    /// Whether any of it is set.
    pub fn is_given(&self) -> bool {
        self.mode.is_some() || self.ca.is_some() || self.cert.is_some()
    }

    /// For a host that is not the source's own: checked in full, against the system's authorities
    /// as well as `ca`, and shown no client certificate.
    pub fn foreign_config(&self) -> Result<ClientConfig, String> {
        let mut trusted = Self::default().trusted()?;
        if self.ca.is_some() {
            trusted.extend(self.trusted()?);
        }
        Self::default().config_trusting(TlsMode::VerifyFull, trusted)
    }

    /// The authorities to trust: those in `ca`, or else the system's.
    pub fn trusted(&self) -> Result<Vec<CertificateDer<'static>>, String> {
        match &self.ca {
            Some(path) => certificates("tls.ca", path),
            None => Ok(rustls_native_certs::load_native_certs().certs),
        }
    }

    /// The client's chain of certificates and its key, if they are set.
    pub fn identity(
        &self,
    ) -> Result<Option<(Vec<CertificateDer<'static>>, PrivateKeyDer<'static>)>, String> {
        match (&self.cert, &self.key) {
            (None, None) => Ok(None),
            (Some(cert), Some(key)) => {
                let private = PrivateKeyDer::from_pem_file(key).map_err(|error| {
                    format!("`tls.key` {} gives no unencrypted PEM key: {error}", key.display())
                })?;
                Ok(Some((certificates("tls.cert", cert)?, private)))
            }
            _ => Err("`tls.cert` and `tls.key` must be given together".into()),
        }
    }

    /// For the source's own host, which is checked as far as `mode` asks.
    pub fn client_config(&self, mode: TlsMode) -> Result<ClientConfig, String> {
        let trusted = if mode >= TlsMode::VerifyCa { self.trusted()? } else { Vec::new() };
        self.config_trusting(mode, trusted)
    }

    fn config_trusting(
        &self,
        mode: TlsMode,
        trusted: Vec<CertificateDer<'static>>,
    ) -> Result<ClientConfig, String> {
        #[allow(
            deprecated,
            reason = "ring builds with a C compiler alone, and the MySQL driver uses it too"
        )]
        let builder = ClientConfig::builder();
        let provider = builder.crypto_provider().clone();

        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(trusted.iter().cloned());
        let pinned = if self.ca.is_some() { trusted } else { Vec::new() };
        let verifier = ModeVerifier { mode, roots, pinned, provider: provider.clone() };
        let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
        let Some((chain, key)) = self.identity()? else { return Ok(builder.with_no_client_auth()) };
        let key = provider
            .key_provider
            .load_private_key(key)
            .map_err(|error| format!("`tls.key` can't be used: {error}"))?;
        // Not `with_client_auth_cert`, which refuses the version 1 certificates that OpenSSL makes by default.
        let identity = SingleCertAndKey::from(CertifiedKey::new(chain, key));
        Ok(builder.with_client_cert_resolver(Arc::new(identity)))
    }
}

fn certificates(setting: &str, path: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    match CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(found) if !found.is_empty() => Ok(found),
        Ok(_) => Err(format!("`{setting}` {} holds no PEM certificate", path.display())),
        Err(error) => Err(format!("`{setting}` {} can't be read: {error}", path.display())),
    }
}

/// Checks a server's certificate as far as the mode asks.
#[derive(Debug)]
struct ModeVerifier {
    mode: TlsMode,
    roots: RootCertStore,
    /// These are trusted as they are: a self-signed server's own certificate is often given as the `ca`.
    pinned: Vec<CertificateDer<'static>>,
    provider: Arc<CryptoProvider>,
}

impl ServerCertVerifier for ModeVerifier {
    fn verify_server_cert(
        &self,
        server: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if self.mode >= TlsMode::VerifyCa {
            let parsed = ParsedCertificate::try_from(server)?;
            if !self.pinned.contains(server) {
                let algorithms = self.provider.signature_verification_algorithms.all;
                verify_server_cert_signed_by_trust_anchor(
                    &parsed,
                    &self.roots,
                    intermediates,
                    now,
                    algorithms,
                )?;
            }
            if self.mode == TlsMode::VerifyFull {
                verify_server_name(&parsed, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        server: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(
            message,
            server,
            signed,
            &self.provider.signature_verification_algorithms,
        )
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        server: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(
            message,
            server,
            signed,
            &self.provider.signature_verification_algorithms,
        )
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}
