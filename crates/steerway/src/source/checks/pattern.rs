//! Regexes as Envoy and gRPC read them: RE2's syntax, which Rust's is a near superset of.

use regex_syntax::ast::{
    self, AssertionKind, Ast, ClassSetItem, Flag, FlagsItemKind, RepetitionKind, RepetitionRange,
};

pub(crate) const MEND: &str =
    "use RE2's syntax, in ASCII; put a `\\` before a sign that is meant as itself, also a `-` in a class";

const MAX_BYTES: usize = 4096;
/// Far below what RE2 refuses, and below the program size that `steerway bootstrap envoy` allows.
const MAX_COMPILED_BYTES: usize = 256 << 10;
/// RE2's limit, which nested counts share.
const MAX_REPEATS: u32 = 1000;

const UNICODE: &str = "Unicode class or letter that Envoy and gRPC read alike";

pub(crate) fn check(regex: &str) -> Result<(), String> {
    if !(1..=MAX_BYTES).contains(&regex.len()) {
        return Err(format!("it must have from 1 to {MAX_BYTES} bytes"));
    }
    let tree = ast::parse::Parser::new().parse(regex).map_err(|error| error.kind().to_string())?;
    ast::visit(&tree, OnlyRe2 { repeats: vec![1] }).map_err(|what| format!("RE2 has no {what}"))?;
    // In bytes, as RE2 counts: Rust's Unicode classes are far larger.
    match regex::bytes::RegexBuilder::new(regex).unicode(false).size_limit(MAX_COMPILED_BYTES).build() {
        Ok(_) => Ok(()),
        Err(regex::Error::CompiledTooBig(_)) => Err("it is too large once compiled".into()),
        Err(error) => {
            Err(error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ").into())
        }
    }
}

struct OnlyRe2 {
    /// The product of the counts around the present position, at each level.
    repeats: Vec<u32>,
}

impl ast::Visitor for OnlyRe2 {
    type Output = ();
    type Err = &'static str;

    fn finish(self) -> Result<(), Self::Err> {
        Ok(())
    }

    fn visit_pre(&mut self, tree: &Ast) -> Result<(), Self::Err> {
        match tree {
            Ast::Flags(set) => flags(&set.flags),
            Ast::Group(group) if matches!(&group.kind, ast::GroupKind::CaptureName { name, .. } if name.name.contains(['.', '[', ']'])) => {
                Err("sign but `_` in a group's name")
            }
            Ast::Group(group) => group.flags().map_or(Ok(()), flags),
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
