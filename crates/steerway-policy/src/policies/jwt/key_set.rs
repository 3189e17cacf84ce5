//! Checks a JSON Web Key Set. For one that it cannot use, Envoy would reject the JWT policies of the whole proxy.

use aws_lc_rs::signature::{self, ParsedPublicKey, VerificationAlgorithm};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Map, Value, json};
use steerway_model::validate::InvalidValue;

const ALGORITHMS: &str = "use RSA with 2048 to 8192 bits, ECDSA on P-256, P-384 or P-521, or Ed25519";

/// The set's keys for signatures, written anew from what was checked, and so without their private parts.
pub(super) fn public_keys(text: &str) -> Result<String, InvalidValue> {
    let fix = "save the document at the issuer's `jwks_uri`, which begins {\"keys\": [";
    let set: Value = serde_json::from_str(text)
        .map_err(|error| InvalidValue::new(format!("is not JSON, from line {} on", error.line()), fix))?;
    let all = set["keys"].as_array().ok_or_else(|| InvalidValue::new("has no list of keys", fix))?;
    let mut keys = Vec::new();
    for (index, key) in all.iter().enumerate().filter(|(_, key)| key["use"] != "enc") {
        if key["kty"] == "oct" {
            return Err(InvalidValue::new(
                "has a shared secret, which would be sent to every Envoy",
                "sign tokens with RSA, ECDSA or Ed25519",
            ));
        }
        // An issuer may also publish keys for algorithms that Envoy lacks.
        let Some(kind) = KeyKind::of(key) else { continue };
        let numbers = kind.numbers(key).ok_or_else(|| {
            InvalidValue::new(
                format!("has a key that is damaged or too weak: number {}", index + 1),
                ALGORITHMS,
            )
        })?;
        let names = ["kty", "kid", "alg", "crv"]
            .into_iter()
            .filter_map(|name| Some((name.into(), key[name].as_str()?.into())));
        let numbers = numbers
            .into_iter()
            .map(|(name, bytes)| (name.into(), BASE64_URL_SAFE_NO_PAD.encode(bytes).into()));
        keys.push(names.chain(numbers).collect::<Map<_, _>>());
    }
    if keys.is_empty() {
        return Err(InvalidValue::new("has no key for signatures that Envoy can verify", ALGORITHMS));
    }
    Ok(json!({"keys": keys}).to_string())
}

enum KeyKind {
    Rsa,
    /// With the size of a coordinate in bytes.
    Ecdsa(&'static dyn VerificationAlgorithm, usize),
    Ed25519,
}

impl KeyKind {
    fn of(key: &Value) -> Option<Self> {
        let (kind, algorithms): (_, &[_]) = match (key["kty"].as_str()?, key["crv"].as_str()) {
            ("RSA", _) => (Self::Rsa, &["RS256", "RS384", "RS512", "PS256", "PS384", "PS512"]),
            ("EC", Some("P-256")) => (Self::Ecdsa(&signature::ECDSA_P256_SHA256_FIXED, 32), &["ES256"]),
            ("EC", Some("P-384")) => (Self::Ecdsa(&signature::ECDSA_P384_SHA384_FIXED, 48), &["ES384"]),
            ("EC", Some("P-521")) => (Self::Ecdsa(&signature::ECDSA_P521_SHA512_FIXED, 66), &["ES512"]),
            ("OKP", Some("Ed25519")) => (Self::Ed25519, &["EdDSA"]),
            _ => return None,
        };
        key["alg"].as_str().is_none_or(|named| algorithms.contains(&named)).then_some(kind)
    }

    /// The members that make the public key, if they do.
    fn numbers(&self, key: &Value) -> Option<Vec<(&'static str, Vec<u8>)>> {
        let bytes =
            |name: &str| BASE64_URL_SAFE_NO_PAD.decode(key[name].as_str()?.trim_end_matches('=')).ok();
        // Some issuers write leading zeros, and others leave out those of a coordinate.
        let number = |name| Some(bytes(name)?.into_iter().skip_while(|byte| *byte == 0).collect::<Vec<_>>());
        match *self {
            Self::Rsa => {
                let (modulus, exponent) = (number("n")?, number("e")?);
                let is_valid = (256..=1024).contains(&modulus.len())
                    && modulus.last()? % 2 == 1
                    && matches!(exponent[..], [3] | [1, 0, 1]);
                is_valid.then(|| vec![("n", modulus), ("e", exponent)])
            }
            Self::Ecdsa(curve, size) => {
                let coordinate = |name| {
                    let number = number(name)?;
                    Some([vec![0; size.checked_sub(number.len())?], number].concat())
                };
                let (x, y) = (coordinate("x")?, coordinate("y")?);
                ParsedPublicKey::new(curve, [&[4][..], &x, &y].concat()).ok()?;
                Some(vec![("x", x), ("y", y)])
            }
            Self::Ed25519 => Some(vec![("x", bytes("x").filter(|x| x.len() == 32)?)]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The generator of P-256.
    const X: &str = "axfR8uEsQkf4vOblY6RA8ncDfYEt6zOg9KE5RdiYwpY";
    const Y: &str = "T-NC4v4af5uO5-tKfA-eFivOM1drMV7Oy7ZAaDe_UfU";

    fn key(x: &str, y: &str) -> Value {
        json!({"kty": "EC", "crv": "P-256", "x": x, "y": y})
    }

    fn read(keys: &[Value]) -> Option<Value> {
        Some(public_keys(&json!({"keys": keys}).to_string()).ok()?.parse::<Value>().unwrap()["keys"].clone())
    }

    #[test]
    fn envoy_gets_only_the_keys_that_it_knows_and_in_their_plain_form() {
        let others = [json!({"kty": "EC", "crv": "secp256k1"}), json!({"kty": "RSA", "alg": "RSA-OAEP"})];
        let mut padded = key(&format!("{X}==="), Y);
        padded["d"] = "private".into();
        assert_eq!(read(&[&others[..], &[padded]].concat()), Some(json!([key(X, Y)])));
        assert_eq!(read(&others), None);
    }

    #[test]
    fn coordinates_that_make_a_point_only_when_joined_are_refused() {
        let point = [X, Y].map(|text| BASE64_URL_SAFE_NO_PAD.decode(text).unwrap()).concat();
        let [x, y] = [&point[..31], &point[31..]].map(|bytes| BASE64_URL_SAFE_NO_PAD.encode(bytes));
        assert_eq!(read(&[key(&x, &y)]), None);
    }
}
