//! The authority that vouches for the `.test` hosts. Only one jail trusts it, and its key stays out here.

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, KeyUsagePurpose,
};

pub struct Authority(CertifiedIssuer<'static, KeyPair>);

/// The workspace builds `rcgen` without its own writer of this format.
fn pem(label: &str, der: &[u8]) -> String {
    use base64::Engine;
    let lines = der.chunks(48).map(|part| base64::prelude::BASE64_STANDARD.encode(part) + "\n");
    format!("-----BEGIN {label}-----\n{}-----END {label}-----\n", lines.collect::<String>())
}

impl Authority {
    pub fn new() -> Result<Self, rcgen::Error> {
        let mut own = CertificateParams::default();
        own.distinguished_name.push(DnType::CommonName, "Firedrill's jail");
        own.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        own.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        CertifiedIssuer::self_signed(own, KeyPair::generate()?).map(Self)
    }

    pub fn pem(&self) -> String {
        pem("CERTIFICATE", self.0.der())
    }

    /// A host's certificate, and its key.
    pub fn certify(&self, host: &str) -> Result<String, rcgen::Error> {
        // No client accepts a name that is not ASCII, whatever the certificate says.
        let mut hosts = CertificateParams::new([host.replace(|c: char| !c.is_ascii(), "-")])?;
        hosts.use_authority_key_identifier_extension = true;
        let key = KeyPair::generate()?;
        let certificate = hosts.signed_by(&key, &self.0)?;
        Ok(pem("CERTIFICATE", certificate.der()) + &pem("PRIVATE KEY", key.serialized_der()))
    }
}
