//! Regexes as Envoy and gRPC read them: RE2's syntax, which Rust's is a near superset of.

use std::sync::LazyLock;

use regex::Regex;
use regex_syntax::ast::{
    self, AssertionKind, Ast, ClassSetItem, Flag, FlagsItemKind, RepetitionKind, RepetitionRange,
};

pub const FIX: &str =
    "use RE2's syntax, in ASCII; put a `\\` before a sign that is meant as itself, also a `-` in a class";

pub const MAX_BYTES: usize = 4096;
/// Far below what RE2 refuses, and below the program size that `steerway bootstrap envoy` allows.
const MAX_COMPILED_BYTES: usize = 256 << 10;
/// RE2's limit, which nested counts share.
const MAX_REPEATS: u32 = 1000;

const UNICODE: &str = "Unicode class or letter that Envoy and gRPC read alike";

pub fn check(regex: &str) -> Result<(), String> {
    if !(1..=MAX_BYTES).contains(&regex.len()) {
        return Err(format!("it must have from 1 to {MAX_BYTES} bytes"));
    }
    let tree = ast::parse::Parser::new().parse(regex).map_err(|error| error.kind().to_string())?;
    ast::visit(&tree, Re2SyntaxCheck { regex, repeats: vec![1] })
        .map_err(|what| format!("RE2 has no {what}"))?;
    // In bytes, as RE2 counts: Rust's Unicode classes are far larger.
    match regex::bytes::RegexBuilder::new(regex).unicode(false).size_limit(MAX_COMPILED_BYTES).build() {
        Ok(_) => Ok(()),
        Err(regex::Error::CompiledTooBig(_)) => Err("it is too large once compiled".into()),
        Err(error) => {
            Err(error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ").into())
        }
    }
}

/// A regex that was written for Go or PCRE, in the form that goes to Envoy. The error has the cause and the fix.
pub fn from_go_or_pcre(written: &str) -> Result<String, String> {
    let regex = with_signs_escaped(written);
    check(&regex).map_err(|cause| format!("{cause}; {FIX}"))?;
    Ok(regex)
}

/// The same regex in a form that `check` takes. RE2, Go and PCRE read some signs as themselves where Rust's syntax
/// needs a `\`: the `-` of `[\w-.]`, a `[`, `&` or `~` in a class, and the `{` of `/{id}`.
fn with_signs_escaped(regex: &str) -> String {
    static TOKEN: LazyLock<Result<Regex, regex::Error>> =
        LazyLock::new(|| Regex::new(r"(?s)\\[xpP]\{\w+\}|\\.|\[:\^?[a-z]+:\]|\{[0-9]+(,[0-9]*)?\}|."));

    let Ok(token) = TOKEN.as_ref() else { return regex.into() };
    let is_class =
        |token: &str| [r"\d", r"\D", r"\s", r"\S", r"\w", r"\W"].contains(&token) || token.ends_with(":]");
    let mut output = String::new();
    let mut class_start = None;
    let mut previous = "";
    for token in token.find_iter(regex).map(|token| token.as_str()) {
        match (token, class_start) {
            ("[", None) => class_start = Some(output.len()),
            ("]", Some(start)) if !matches!(&output[start..], "[" | "[^") => class_start = None,
            ("{", None) | ("[" | "&" | "~", Some(_)) => output.push('\\'),
            ("-", Some(_)) if is_class(previous) => output.push('\\'),
            _ => {}
        }
        output += token;
        previous = token;
    }
    output
}

struct Re2SyntaxCheck<'a> {
    regex: &'a str,
    /// The product of the counts around the present position, at each level.
    repeats: Vec<u32>,
}

impl ast::Visitor for Re2SyntaxCheck<'_> {
    type Output = ();
    type Err = &'static str;

    fn finish(self) -> Result<(), Self::Err> {
        Ok(())
    }

    fn visit_pre(&mut self, tree: &Ast) -> Result<(), Self::Err> {
        match tree {
            Ast::Flags(set) => flags(&set.flags),
            Ast::Group(group) if matches!(&group.kind, ast::GroupKind::CaptureName { name, .. } if name.name.contains(|c: char| !c.is_ascii_alphanumeric() && c != '_')) => {
                Err("sign but `_` in a group's name")
            }
            Ast::Group(group) => group.flags().map_or(Ok(()), flags),
            // Rust takes these as themselves, and RE2 as the start of a range.
            Ast::ClassBracketed(class) => {
                let inside = &self.regex
                    [class.span.start.offset + 1 + usize::from(class.negated)..class.span.end.offset - 1];
                let is_range = inside.len() > 2 && (inside.starts_with("--") || inside.starts_with("]-"));
                if is_range { Err("`--` or `]-` at the start of a class") } else { Ok(()) }
            }
            Ast::Literal(item) => literal(item),
            Ast::ClassUnicode(_) => Err(UNICODE),
            Ast::Assertion(assertion) => {
                use AssertionKind::{EndLine, EndText, NotWordBoundary, StartLine, StartText, WordBoundary};
                let known = [StartLine, EndLine, StartText, EndText, WordBoundary, NotWordBoundary];
                known.contains(&assertion.kind).then_some(()).ok_or("such word boundary")
            }
            Ast::Repetition(repetition) if matches!(*repetition.ast, Ast::Repetition(_)) => {
                Err("repetition of a repetition")
            }
            Ast::Repetition(repetition) => {
                use RepetitionRange::{AtLeast, Bounded, Exactly};
                let count = match repetition.op.kind {
                    RepetitionKind::Range(Exactly(count) | AtLeast(count) | Bounded(_, count)) => {
                        count.max(1)
                    }
                    _ => 1,
                };
                let total = self.repeats.last().map_or(count, |outer| outer.saturating_mul(count));
                self.repeats.push(total);
                (total <= MAX_REPEATS).then_some(()).ok_or("counts above 1000")
            }
            _ => Ok(()),
        }
    }

    fn visit_post(&mut self, tree: &Ast) -> Result<(), Self::Err> {
        if matches!(tree, Ast::Repetition(_)) {
            self.repeats.pop();
        }
        Ok(())
    }

    fn visit_class_set_item_pre(&mut self, item: &ClassSetItem) -> Result<(), Self::Err> {
        match item {
            ClassSetItem::Literal(item) => literal(item),
            ClassSetItem::Range(range) => literal(&range.start).and(literal(&range.end)),
            ClassSetItem::Unicode(_) => Err(UNICODE),
            ClassSetItem::Bracketed(_) => Err("class inside a class"),
            _ => Ok(()),
        }
    }

    fn visit_class_set_binary_op_pre(&mut self, _: &ast::ClassSetBinaryOp) -> Result<(), Self::Err> {
        Err("`&&`, `--` or `~~` in a class")
    }
}

fn flags(flags: &ast::Flags) -> Result<(), &'static str> {
    let unknown = |item: &ast::FlagsItem| {
        matches!(item.kind, FlagsItemKind::Flag(Flag::Unicode | Flag::CRLF | Flag::IgnoreWhitespace))
    };
    if flags.items.iter().any(unknown) { Err("flags other than i, m, s and U") } else { Ok(()) }
}

fn literal(literal: &ast::Literal) -> Result<(), &'static str> {
    match &literal.kind {
        ast::LiteralKind::HexFixed(kind) | ast::LiteralKind::HexBrace(kind)
            if *kind != ast::HexLiteralKind::X =>
        {
            Err("`\\u`: write `\\x{...}`")
        }
        _ => literal.c.is_ascii().then_some(()).ok_or(UNICODE),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    const PIECES: &str = r"a z 0 9 _ + , - - - ] ] [ [ [ [^ ^ $ . * ? | ( ( ) ) ) { } {2} {2,} {0} {,2} (?: (?i) (?-s: (?U) (?P<n> (?<m>
        (?P<n² > : & ~ # [:alpha:] [:^digit:] [: :] \d \W \b \B \A \z \a \f \v \t \x41 \x{7f} \x{100} \0 \1 \- \] \_ \< \/ \\";

    #[test]
    fn signs_that_re2_reads_as_themselves_are_escaped() {
        for (written, escaped) in [
            (r"/[\w-.]+/{id}/a{2,}", r"/[\w\-.]+/\{id}/a{2,}"),
            (r"[][&&[:alpha:]-_]{,2}", r"[]\[\&\&[:alpha:]\-_]\{,2}"),
            (r"\[a-z]\x{41}[a-z~]~", r"\[a-z]\x{41}[a-z\~]~"),
        ] {
            assert_eq!(super::with_signs_escaped(written), escaped);
            assert_eq!(super::check(escaped), Ok(()));
        }
    }

    /// Envoy would reject a Gateway's whole route table for one such regex.
    #[test]
    fn envoy_takes_every_regex_that_we_take() {
        let (pieces, mut random): (Vec<_>, _) =
            (PIECES.split_whitespace().chain([" "]).collect(), fastrand::Rng::with_seed(1));
        let mut some = |most| {
            (0..random.usize(1..=most)).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>()
        };
        let tried = (0..10_000).flat_map(|_| [some(6), format!("[{}]", some(4))]);
        let route =
            |regex| json!({"match": {"safe_regex": {"regex": regex}}, "direct_response": {"status": 200}});
        let routes: Vec<Value> = tried.filter(|regex| super::check(regex).is_ok()).map(route).collect();
        assert!(routes.len() > 2000);

        let manager = json!({
            "@type": "type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager",
            "stat_prefix": "all",
            "route_config": {"virtual_hosts": [{"name": "all", "domains": ["*"], "routes": routes}]},
        });
        let listener = json!({
            "address": {"socket_address": {"address": "127.0.0.1", "port_value": 0}},
            "filter_chains": [{"filters": [{"name": "http", "typed_config": manager}]}],
        });
        let layer = json!({"name": "limits", "static_layer": {"re2.max_program_size.error_level": 100_000}});
        let file = tempfile::NamedTempFile::with_suffix(".json").unwrap();
        let bootstrap =
            json!({"static_resources": {"listeners": [listener]}, "layered_runtime": {"layers": [layer]}});
        std::fs::write(&file, bootstrap.to_string()).unwrap();
        let mut envoy = std::process::Command::new(testkit::process::peer("Envoy", "STEERWAY_TEST_ENVOY"));
        let output = envoy
            .args(["--mode", "validate", "--log-level", "error", "-c"])
            .arg(file.path())
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}
