//! Stands in for cert-manager: a Certificate without a Secret gets one, from a self-signed or a CA Issuer.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use http::Method;
use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer,
    KeyPair, KeyUsagePurpose, SanType,
};
use serde_json::{Value, json};
use testkit::kubernetes::{Api, WatchCache};

const PERIOD: Duration = Duration::from_millis(50);

pub(super) async fn run(api: Api) {
    let certificates = WatchCache::of(&api, "/apis/cert-manager.io/v1/certificates");
    let secrets = WatchCache::of(&api, "/api/v1/secrets");
    let mut last_errors = HashMap::new();
    loop {
        for certificate in certificates.all() {
            let meta = &certificate["metadata"];
            let is_issued = secrets.all().iter().any(|secret| {
                secret["metadata"]["namespace"] == meta["namespace"]
                    && secret["metadata"]["name"] == certificate["spec"]["secretName"]
            });
            if !is_issued && let Err(error) = issue(&api, &certificate).await {
                let error = format!("the Certificate {} is not issued: {error:#}", meta["name"]);
                if last_errors.insert(meta["uid"].to_string(), error.clone()).as_ref() != Some(&error) {
                    eprintln!("{error}");
                }
            }
        }
        tokio::time::sleep(PERIOD).await;
    }
}

/// Does nothing while the Issuer or its CA is missing, or once the namespace is being deleted.
async fn issue(api: &Api, certificate: &Value) -> Result<()> {
    let spec = &certificate["spec"];
    let namespace = text(&certificate["metadata"]["namespace"]);
    let secrets = format!("/api/v1/namespaces/{namespace}/secrets");
    let find = async |path: String| api.call(Method::GET, &path, None).await.ok();
    // The copy of the Secrets may lag behind the last round.
    if find(format!("{secrets}/{}", text(&spec["secretName"]))).await.is_some() {
        return Ok(());
    }
    let issuer = text(&spec["issuerRef"]["name"]);
    let Some(issuer) =
        find(format!("/apis/cert-manager.io/v1/namespaces/{namespace}/issuers/{issuer}")).await
    else {
        return Ok(());
    };
    let mut ca = None;
    if let Some(name) = issuer["spec"]["ca"]["secretName"].as_str() {
        let Some(secret) = find(format!("{secrets}/{name}")).await else { return Ok(()) };
        ca = Some(secret);
    }
    let params = params(spec)?;
    // An RSA key takes long enough to stall the relays on this thread.
    let data = tokio::task::spawn_blocking(move || sign(params, ca.as_ref())).await??;
    let secret =
        json!({"metadata": {"name": spec["secretName"]}, "type": "kubernetes.io/tls", "stringData": data});
    match api.call(Method::POST, &secrets, Some(("json", &secret))).await {
        Err(error) if error.to_string().contains("is being terminated") => return Ok(()),
        created => created?,
    };
    api.set_status(certificate, json!({"conditions": [{"type": "Ready", "status": "True"}]})).await?;
    Ok(())
}

fn params(spec: &Value) -> Result<CertificateParams> {
    let mut params = CertificateParams::new(texts(&spec["dnsNames"]).map(String::from).collect::<Vec<_>>())?;
    for address in texts(&spec["emailAddresses"]) {
        params.subject_alt_names.push(SanType::Rfc822Name(address.try_into()?));
    }
    params.distinguished_name = DistinguishedName::new();
    if let Some(name) = spec["commonName"].as_str() {
        params.distinguished_name.push(DnType::CommonName, name);
    }
    if spec["isCA"] == true {
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    }
    for usage in texts(&spec["usages"]) {
        match usage {
            "signing" => params.key_usages.push(KeyUsagePurpose::DigitalSignature),
            "cert sign" => params.key_usages.push(KeyUsagePurpose::KeyCertSign),
            "server auth" => params.extended_key_usages.push(ExtendedKeyUsagePurpose::ServerAuth),
            "client auth" => params.extended_key_usages.push(ExtendedKeyUsagePurpose::ClientAuth),
            _ => bail!("the stand-in for cert-manager does not know the usage {usage:?}"),
        }
    }
    Ok(params)
}

/// Returns the Secret's entries. The key is RSA, as is cert-manager's default.
fn sign(mut params: CertificateParams, ca: Option<&Value>) -> Result<Value> {
    let key = KeyPair::generate_for(&rcgen::PKCS_RSA_SHA256)?;
    let Some(ca) = ca else {
        let pem = params.self_signed(&key)?.pem();
        return Ok(json!({"tls.crt": pem, "tls.key": key.serialize_pem(), "ca.crt": pem}));
    };
    let entry = |name: &str| -> Result<String> {
        let encoded = ca["data"][name].as_str().with_context(|| format!("the CA's Secret has no {name}"))?;
        Ok(String::from_utf8(BASE64_STANDARD.decode(encoded)?)?)
    };
    let issuer = Issuer::from_ca_cert_pem(&entry("tls.crt")?, KeyPair::from_pem(&entry("tls.key")?)?)?;
    params.use_authority_key_identifier_extension = true;
    let pem = params.signed_by(&key, &issuer)?.pem();
    Ok(json!({"tls.crt": pem, "tls.key": key.serialize_pem(), "ca.crt": entry("ca.crt")?}))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().map(text)
}
