//! Checks a JSON Web Key Set. For one that it cannot use, Envoy would reject the JWT policies of the whole proxy.

use aws_lc_rs::signature::{self, ParsedPublicKey, VerificationAlgorithm};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Map, Value, json};
use steerway_model::validate::InvalidValue;

/// The members of a key that verifying needs. A private key has others too.
const PUBLIC_MEMBERS: [&str; 8] = ["kty", "kid", "alg", "n", "e", "crv", "x", "y"];

/// The set's keys for signatures, without their private parts.
pub(super) fn public_keys(text: &str) -> Result<String, InvalidValue> {
    let fix = "save the document at the issuer's `jwks_uri`, which begins {\"keys\": [";
    let set: Value = serde_json::from_str(text)
        .map_err(|error| InvalidValue::new(format!("is not JSON, from line {} on", error.line()), fix))?;
    let mut keys = Vec::new();
    for (index, key) in
        set["keys"].as_array().into_iter().flatten().enumerate().filter(|(_, key)| key["use"] != "enc")
    {
        if key["kty"] == "oct" {
            return Err(InvalidValue::new(
                "has a shared secret, which would be sent to every Envoy",
                "sign tokens with RSA, ECDSA or Ed25519",
            ));
        }
        if !is_usable(key) {
            let fix = "use RSA with 2048 to 8192 bits, ECDSA on P-256, P-384 or P-521, or Ed25519";
            return Err(InvalidValue::new(
                format!("has a key that is damaged or too weak: number {}", index + 1),
                fix,
            ));
        }
        let members =
            PUBLIC_MEMBERS.iter().filter_map(|&name| Some((name.into(), key[name].as_str()?.into())));
        keys.push(members.collect::<Map<_, _>>());
    }
    if keys.is_empty() {
        return Err(InvalidValue::new("has no key for signatures", fix));
    }
    Ok(json!({"keys": keys}).to_string())
}

fn is_usable(key: &Value) -> bool {
    let bytes = |name: &str| {
        BASE64_URL_SAFE_NO_PAD
            .decode(key[name].as_str().unwrap_or_default().trim_end_matches('='))
            .unwrap_or_default()
    };
    let allows = |algorithms: &[&str]| key["alg"].as_str().is_none_or(|named| algorithms.contains(&named));
    let is_point = |curve: &'static dyn VerificationAlgorithm| {
        ParsedPublicKey::new(curve, [vec![4], bytes("x"), bytes("y")].concat()).is_ok()
    };
    match (key["kty"].as_str(), key["crv"].as_str()) {
        (Some("RSA"), _) => {
            let modulus = bytes("n");
            let length = modulus.iter().skip_while(|byte| **byte == 0).count();
            allows(&["RS256", "RS384", "RS512", "PS256", "PS384", "PS512"])
                && (256..=1024).contains(&length)
                && modulus.last().is_some_and(|last| last % 2 == 1)
                && matches!(bytes("e")[..], [3] | [1, 0, 1] | [0, 1, 0, 1])
        }
        (Some("EC"), Some("P-256")) => allows(&["ES256"]) && is_point(&signature::ECDSA_P256_SHA256_FIXED),
        (Some("EC"), Some("P-384")) => allows(&["ES384"]) && is_point(&signature::ECDSA_P384_SHA384_FIXED),
        (Some("EC"), Some("P-521")) => allows(&["ES512"]) && is_point(&signature::ECDSA_P521_SHA512_FIXED),
        (Some("OKP"), Some("Ed25519")) => allows(&["EdDSA"]) && bytes("x").len() == 32,
        _ => false,
    }
}
