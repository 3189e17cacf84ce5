//! A small language for the shape of an object, and the walk that validates a manifest and fills in its defaults.

use serde_json::{Map, Value as Json};
use steerway_model::config::{Node, Span, Value, quoted};
use steerway_util::text::guess_or_list;

use crate::manifests::tree::{Tree, to_json};

/// More of one object's violations are not reported.
const MAX_VIOLATIONS: usize = 20;

/// A rule across the fields of a valid value that has its defaults. The error says what the value must be like.
pub(super) type Rule = fn(&Json) -> Result<(), &'static str>;

#[derive(Clone, Copy)]
pub(super) enum Shape {
    /// Any value, which the controller must not see or does not need.
    Dropped,
    Boolean,
    Integer(i64, i64),
    /// Text, with a test and the description of what passes it.
    Text(fn(&str) -> bool, &'static str),
    OneOf(&'static [&'static str]),
    /// With the least and the most items.
    List(&'static Shape, usize, usize),
    /// The shapes of the keys and of the values.
    MapOf(&'static Shape, &'static Shape),
    Object(&'static [Field]),
    /// An object that also keeps any other field.
    OpenObject(&'static [Field]),
    Checked(&'static Shape, Rule),
}

#[derive(Clone, Copy)]
pub(super) struct Field {
    name: &'static str,
    shape: Shape,
    presence: Presence,
}

#[derive(Clone, Copy)]
enum Presence {
    Required,
    Optional,
    /// The default in YAML: a scalar, or `{}` or `[{}]`, which get the defaults of their own fields.
    Default(&'static str),
}

pub(super) const fn required(name: &'static str, shape: Shape) -> Field {
    Field { name, shape, presence: Presence::Required }
}

pub(super) const fn optional(name: &'static str, shape: Shape) -> Field {
    Field { name, shape, presence: Presence::Optional }
}

pub(super) const fn defaulted(name: &'static str, shape: Shape, yaml: &'static str) -> Field {
    Field { name, shape, presence: Presence::Default(yaml) }
}

pub(super) fn ensure(holds: bool, otherwise: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(otherwise) }
}

pub(super) fn items(list: &Json) -> &[Json] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn text(value: &Json) -> &str {
    value.as_str().unwrap_or_default()
}

/// It quotes no value, since that may be a Secret's.
pub(in crate::manifests) struct Violation {
    pub(in crate::manifests) span: Span,
    pub(in crate::manifests) problem: String,
    pub(in crate::manifests) fix: String,
}

enum Step {
    Field(&'static str),
    Item(usize),
}

#[derive(Default)]
pub(super) struct Validator {
    path: Vec<Step>,
    /// The number of violations, including those that are not kept.
    count: usize,
    violations: Vec<Violation>,
}

impl Validator {
    pub(super) fn finish(self, json: Json) -> Result<Json, Vec<Violation>> {
        if self.violations.is_empty() { Ok(json) } else { Err(self.violations) }
    }

    fn report(&mut self, span: Span, problem: &str, fix: impl FnOnce() -> String) {
        self.count += 1;
        if self.count > MAX_VIOLATIONS {
            return;
        }
        let steps = self.path.iter().map(|step| match step {
            Step::Field(name) => format!(".{name}"),
            Step::Item(index) => format!("[{index}]"),
        });
        let path: String = steps.collect();
        let subject = path.strip_prefix('.').map_or("the object".into(), |path| format!("`{path}`"));
        self.violations.push(Violation { span, problem: format!("{subject} {problem}"), fix: fix() });
    }

    fn mismatch(&mut self, node: &Node, expected: &str) -> Json {
        self.report(node.span, &format!("must be {expected}"), String::new);
        Json::Null
    }

    pub(super) fn check(&mut self, span: Span, json: &Json, rule: Rule) {
        if let Err(problem) = rule(json) {
            self.report(span, problem, String::new);
        }
    }

    pub(super) fn is_valid(&self) -> bool {
        self.count == 0
    }

    fn value(&mut self, node: &Node, shape: &Shape) -> Json {
        match (*shape, &node.value) {
            (Shape::Dropped, _) => Json::Null,
            (Shape::Checked(shape, rule), _) => {
                let before = self.count;
                let json = self.value(node, shape);
                if self.count == before {
                    self.check(node.span, &json, rule);
                }
                json
            }
            (Shape::Object(fields), Value::Map(_)) => self.object(node, &[fields], false),
            (Shape::OpenObject(fields), Value::Map(_)) => self.object(node, &[fields], true),
            (Shape::MapOf(keys, values), Value::Map(entries)) => self.map(entries, keys, values),
            (Shape::Object(_) | Shape::OpenObject(_) | Shape::MapOf(..), _) => self.mismatch(node, "a map"),
            (Shape::List(item, least, most), Value::List(items)) => {
                if items.len() < least {
                    self.report(node.span, "must not be empty", String::new);
                } else if items.len() > most {
                    self.report(
                        node.span,
                        &format!("has {} items, and the limit is {most}", items.len()),
                        String::new,
                    );
                }
                items
                    .iter()
                    .enumerate()
                    .map(|(index, node)| self.within(Step::Item(index), node, item))
                    .collect()
            }
            (Shape::List(..), _) => self.mismatch(node, "a list"),
            (Shape::Boolean | Shape::Integer(..) | Shape::Text(..) | Shape::OneOf(_), _) => {
                self.scalar(node, shape)
            }
        }
    }

    fn within(&mut self, step: Step, node: &Node, shape: &Shape) -> Json {
        self.path.push(step);
        let json = self.value(node, shape);
        self.path.pop();
        json
    }

    fn scalar(&mut self, node: &Node, shape: &Shape) -> Json {
        let json = to_json(node);
        match (*shape, &json) {
            (Shape::Boolean, Json::Bool(_)) => {}
            (Shape::Boolean, _) => return self.mismatch(node, "true or false, without quotes"),
            (Shape::Integer(least, most), _) => {
                if !json.as_i64().is_some_and(|number| (least..=most).contains(&number)) {
                    return self.mismatch(node, &format!("a number from {least} to {most}, without quotes"));
                }
            }
            (Shape::OneOf(choices), _) if !choices.contains(&text(&json)) => {
                let fix = || guess_or_list(node.key(), choices.iter().copied());
                self.report(node.span, "has a value that is not supported", fix);
            }
            (Shape::Text(test, expected), Json::String(text)) if !test(text) => {
                return self.mismatch(node, expected);
            }
            (_, Json::String(_)) => {}
            (_, Json::Bool(_) | Json::Number(_)) => {
                self.report(node.span, "has a number or a boolean in place of text", || {
                    "put quotes around it".into()
                });
            }
            _ => return self.mismatch(node, "text"),
        }
        json
    }

    fn map(&mut self, entries: &[(Node, Node)], keys: &Shape, values: &Shape) -> Json {
        let mut map = Map::new();
        for (key, value) in entries {
            if let Shape::Text(test, expected) = keys
                && !test(key.key())
            {
                self.report(key.span, &format!("has a key that is not {expected}"), String::new);
            }
            let json = if matches!(value.value, Value::Null) { "".into() } else { self.value(value, values) };
            map.insert(key.key().into(), json);
        }
        map.into()
    }

    /// A field that is null counts as absent.
    pub(super) fn object(&mut self, node: &Node, groups: &[&'static [Field]], is_open: bool) -> Json {
        let fields = || groups.iter().copied().flatten();
        let mut map = Map::new();
        let mut has_unknown = false;
        for (key, value) in node.entries() {
            match fields().find(|field| field.name == key.key()) {
                Some(field)
                    if matches!(value.value, Value::Null) || matches!(field.shape, Shape::Dropped) => {}
                Some(field) => {
                    map.insert(field.name.into(), self.within(Step::Field(field.name), value, &field.shape));
                }
                None if is_open => drop(map.insert(key.key().into(), to_json(value))),
                None => {
                    has_unknown = true;
                    let fix = || guess_or_list(key.key(), fields().map(|field| field.name));
                    // Other text may be a Secret's value that has slipped into a key.
                    let is_name =
                        key.key().bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
                    let shown = if is_name { quoted(key.key()) } else { "of this name".into() };
                    self.report(key.span, &format!("has no field {shown}"), fix);
                }
            }
        }
        for field in fields() {
            match field.presence {
                Presence::Optional => {}
                _ if map.contains_key(field.name) => {}
                // The unknown field is most likely this one, misspelt.
                Presence::Required if has_unknown => {}
                Presence::Required => {
                    self.report(node.span, &format!("lacks `{}`", field.name), || "add it".into())
                }
                Presence::Default(yaml) => {
                    drop(map.insert(field.name.into(), self.default(yaml, &field.shape)))
                }
            }
        }
        map.into()
    }

    fn default(&mut self, yaml: &'static str, shape: &Shape) -> Json {
        let value = match yaml {
            "{}" => Value::Map([].into()),
            "[{}]" => Value::List([Node { span: Span::default(), value: Value::Map([].into()) }].into()),
            scalar => Value::Scalar { text: scalar.into(), plain: true },
        };
        self.value(&Node { span: Span::default(), value }, shape)
    }
}
