//! Verifies a password against a hash of an htpasswd file.

use aws_lc_rs::digest;
use base64::prelude::{BASE64_STANDARD, Engine};
use md5::{Digest, Md5};
use steerway_util::htpasswd::HashKind;
use subtle::ConstantTimeEq;

pub(super) fn verify(password: &[u8], hash: &str) -> bool {
    let computed = match HashKind::of(hash) {
        Ok(HashKind::Bcrypt) => return bcrypt::verify(password, hash).unwrap_or(false),
        Ok(HashKind::Sha) => format!(
            "{{SHA}}{}",
            BASE64_STANDARD.encode(digest::digest(&digest::SHA1_FOR_LEGACY_USE_ONLY, password))
        ),
        Ok(HashKind::Md5) => match hash.split('$').collect::<Vec<_>>()[..] {
            [_, variant, salt, _] => md5_crypt(password, &format!("${variant}$"), salt),
            _ => return false,
        },
        Err(_) => return false,
    };
    computed.as_bytes().ct_eq(hash.as_bytes()).into()
}

/// FreeBSD's MD5-crypt. Apache's apr1 differs only in `prefix`.
fn md5_crypt(password: &[u8], prefix: &str, salt: &str) -> String {
    const ALPHABET: &[u8; 64] = b"./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    const GROUPS: [&[usize]; 6] = [&[0, 6, 12], &[1, 7, 13], &[2, 8, 14], &[3, 9, 15], &[4, 10, 5], &[11]];

    let md5 = |parts: &[&[u8]]| -> [u8; 16] { Md5::digest(parts.concat()).into() };
    let alternate = md5(&[password, salt.as_bytes(), password]);
    let repeated: Vec<u8> = alternate.into_iter().cycle().take(password.len()).collect();
    let bit_count = usize::BITS - password.len().leading_zeros();
    let of_length: Vec<u8> =
        (0..bit_count).map(|bit| if password.len() >> bit & 1 == 1 { 0 } else { password[0] }).collect();
    let mut state = md5(&[password, prefix.as_bytes(), salt.as_bytes(), &repeated, &of_length]);
    for round in 0..1000 {
        let (first, last) = if round % 2 == 1 { (password, &state[..]) } else { (&state[..], password) };
        let salted = if round % 3 == 0 { &[] } else { salt.as_bytes() };
        let again = if round % 7 == 0 { &[] } else { password };
        state = md5(&[first, salted, again, last]);
    }
    let encoded = GROUPS.iter().flat_map(|group| {
        let bits = group.iter().fold(0, |bits, &index| bits << 8 | usize::from(state[index]));
        (0..=group.len()).map(move |place| char::from(ALPHABET[bits >> (6 * place) & 63]))
    });
    format!("{prefix}{salt}${}", encoded.collect::<String>())
}

#[cfg(test)]
mod tests {
    /// The hashes were made by OpenSSL and by libxcrypt.
    #[test]
    fn each_kind_of_hash_admits_its_password_and_no_other() {
        for (password, hash) in [
            ("sesame", "$apr1$Qx7.k/9z$j/reFjHPlVC60jlORojZU0"),
            ("a password of more than 16 bytes: é", "$apr1$Qx7.k/9z$Pr6XFQb61dQ37J0dxR6tC0"),
            ("", "$apr1$Qx7.k/9z$krJ2rRbEasifOImolXBvb0"),
            ("sesame", "$1$Qx7.k/9z$Vehdwe8fXRc4ZItBmkSoG1"),
            ("sesame", "$2y$05$abcdefghijklmnopqrstuuKcS.CYWVYVaLiiCKrrc0A5s3mGesJ9O"),
            ("sesame", "{SHA}CEo1Ae3vaEXy8eQZjsOiuBz1xrw="),
        ] {
            assert!(super::verify(password.as_bytes(), hash), "{hash}");
            assert!(!super::verify(format!("{password}x").as_bytes(), hash), "{hash}");
        }
    }
}
