use std::net::IpAddr;

use steerway_files::{FileSet, KIND, LoadOutcome};
use steerway_model::config::Rendering;
use steerway_translate::resolve::Resolver;
use steerway_translate::{DnsAnswers, Translator};
use testkit::certs::Authority;
use testkit::fuzz::{self, pick};

const GOOD: [&str; 3] = [
    include_str!("../../tests/fixtures/format-1.yaml"),
    include_str!("../../tests/fixtures/format-1-filters.yaml"),
    include_str!("../../../../examples/shop/shop.yaml"),
];

struct FixedDnsAnswers([IpAddr; 1]);

impl DnsAnswers for FixedDnsAnswers {
    fn addresses(&self, _: &str) -> Option<&[IpAddr]> {
        Some(&self.0)
    }

    fn is_pending(&self, _: &str) -> bool {
        false
    }
}

/// A file that passed the checks and then did not translate would end the server.
#[test]
fn a_file_is_refused_in_printable_words_or_translates() {
    let folder = tempfile::tempdir().unwrap();
    let authority = Authority::named("test");
    authority.write(folder.path(), "ca");
    authority.issue("shop.test").write(folder.path(), "id");
    let path = folder.path().join("main.yaml");
    let trees = GOOD.map(fuzz::tree_of);
    let mut valid = 0;
    fuzz::run(400, |random| {
        let text = pick(random, &GOOD);
        let tree = pick(random, &trees);
        let content = match random.u8(..3) {
            0 => fuzz::mutate_text(random, text),
            _ => format!("{:#}", fuzz::mutate_tree(random, tree)).into(),
        };
        std::fs::write(&path, content).unwrap();
        let LoadOutcome { update, diagnostics } = FileSet::new(vec![path.clone()], Default::default()).load();
        let report = diagnostics.render(Rendering::Log);
        assert!(!report.contains(|c: char| c.is_control() && c != '\n'), "{report}");
        assert_eq!(update.is_none(), diagnostics.errors() > 0);
        if let Some(update) = update {
            let mut resolver = Resolver::default();
            resolver.apply(&KIND, update);
            let mut translator = Translator::default();
            translator.apply(&resolver.resolve(), &FixedDnsAnswers([[10, 0, 0, 1].into()]));
            assert!(translator.errors().is_empty(), "{:?}", translator.errors());
            valid += 1;
        }
    });
    assert!(valid > 0);
}
