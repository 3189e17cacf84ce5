//! Writes YAML with each value on one line where it fits. Serializers use one style throughout, which makes
//! Envoy's deep messages several times longer.

use serde_json::{Map, Value};

const WIDTH: usize = 130;

pub(super) fn section(heading: &str, entries: &Map<String, Value>) -> String {
    let mut text = format!("{}:\n", string(heading));
    write_map(entries, 2, &mut text);
    text
}

pub(super) fn document(entries: &Map<String, Value>) -> String {
    let mut text = String::new();
    write_map(entries, 0, &mut text);
    text
}

fn write_map(fields: &Map<String, Value>, indent: usize, text: &mut String) {
    for (key, value) in fields {
        let head = format!("{:indent$}{}:", "", string(key));
        match one_line(value, head.len()) {
            Some(line) => *text += &format!("{head} {line}\n"),
            None => {
                *text += &format!("{head}\n");
                write_block(value, indent + 2, text);
            }
        }
    }
}

fn write_block(value: &Value, indent: usize, text: &mut String) {
    if let Value::Object(fields) = value {
        return write_map(fields, indent, text);
    }
    for item in value.as_array().into_iter().flatten() {
        let line = one_line(item, indent + 1).map(|line| line + "\n").unwrap_or_else(|| {
            let mut block = String::new();
            write_block(item, indent + 2, &mut block);
            block.trim_start().into()
        });
        *text += &format!("{:indent$}- {line}", "");
    }
}

fn one_line(value: &Value, column: usize) -> Option<String> {
    let line = flow(value);
    let is_scalar = !value.is_object() && !value.is_array();
    (is_scalar || line.len() <= 2 || (column + line.len() < WIDTH && !has_message(value))).then_some(line)
}

/// A message keeps a line of its own, so that new wording changes no other line.
fn has_message(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_message),
        Value::Object(fields) => {
            fields.iter().any(|(key, field)| key == "note" || key.ends_with(" message") || has_message(field))
        }
        _ => false,
    }
}

fn flow(value: &Value) -> String {
    match value {
        Value::String(text) => string(text),
        Value::Array(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Value::Object(fields) => {
            let field = |(key, value): (&String, &Value)| format!("{}: {}", string(key), flow(value));
            format!("{{{}}}", fields.iter().map(field).collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}

fn string(text: &str) -> String {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || " $()+-./:=_".contains(c);
    let is_other_type = text.parse::<f64>().is_ok()
        || ["true", "false", "null", "yes", "no", "on", "off"].contains(&&*text.to_ascii_lowercase());
    let is_plain = text.chars().all(is_safe)
        && text.starts_with(|c| !" -:".contains(c))
        && !text.ends_with([' ', ':'])
        && !text.contains(": ")
        && !is_other_type;
    if is_plain { text.into() } else { Value::from(text).to_string() }
}
