//! Parsers of one text.

use steerway_model::validate::re2;
use steerway_util::address::Location;
use steerway_util::htpasswd::Htpasswd;

pub(crate) fn regex(input: &[u8]) {
    let Ok(text) = str::from_utf8(input) else { return };
    drop(re2::check(text));
    if let Ok(converted) = re2::from_go_or_pcre(text) {
        assert_eq!(re2::check(&converted), Ok(()), "{converted}");
    }
}

pub(crate) fn others(input: &[u8]) {
    let Ok(text) = str::from_utf8(input) else { return };
    if let Ok(users) = Htpasswd::parse(text) {
        assert_eq!(
            Htpasswd::parse(&users.to_text()).ok().map(|again| again.to_text()),
            Some(users.to_text())
        );
    }
    if let Ok(address) = text.parse::<steerway_model::Address>() {
        assert_eq!(address.to_string().parse(), Ok(address));
    }
    drop(text.parse::<Location>());
    drop(text.parse::<steerway_consul::ConsulUrl>());
    drop(steerway_client::Bootstrap::from_json(text));
    drop(steerway_kubernetes::ContourConfig::parse(text));
}
