use fastrand::Rng;
use serde_json::{Value, json};

use super::{ODD_TEXTS, pick};

const SYNTAX: &[&str] = &[
    "{",
    "}",
    "[",
    "]",
    ",",
    ": ",
    "- ",
    "? ",
    "'",
    "\"",
    "#",
    "&a ",
    "*a",
    "<<: *a",
    "!t ",
    "|",
    ">",
    "\n",
    "\r",
    "\t",
    "\n---\n",
    "\u{feff}",
    "\u{2028}",
    "\\u",
    "%YAML 1.1\n",
];

pub fn tree_of(yaml: &str) -> Value {
    serde_saphyr::from_str(yaml).unwrap()
}

/// The result need not be UTF-8.
pub fn mutate_text(random: &mut Rng, text: &str) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    for _ in 0..random.usize(1..4) {
        let start = random.usize(..=bytes.len());
        let span = start..bytes.len().min(start + pick(random, &[0, 0, 1, 3, 20, 5000]));
        let new = match random.u8(..8) {
            0 => vec![random.u8(..)],
            1 => Vec::new(),
            2 => bytes[span.clone()].repeat(2),
            3 | 4 => pick(random, ODD_TEXTS).as_bytes().into(),
            _ => pick(random, SYNTAX).as_bytes().into(),
        };
        bytes.splice(span, new);
    }
    bytes
}

fn pointers(value: &Value, own: String, all: &mut Vec<String>) {
    for (key, child) in value.as_object().into_iter().flatten() {
        pointers(child, format!("{own}/{}", key.replace('~', "~0").replace('/', "~1")), all);
    }
    for (index, child) in value.as_array().into_iter().flatten().enumerate() {
        pointers(child, format!("{own}/{index}"), all);
    }
    all.push(own);
}

/// The result is well formed, and so reaches what comes after the parser.
pub fn mutate_tree(random: &mut Rng, tree: &Value) -> Value {
    let mut tree = tree.clone();
    for _ in 0..random.usize(1..3) {
        let mut all = Vec::new();
        pointers(&tree, String::new(), &mut all);
        let from = pick(random, &all);
        let to = pick(random, &all);
        let other = tree.pointer(from).unwrap().clone();
        let key = from.rsplit('/').next().unwrap();
        let odd = *pick(random, ODD_TEXTS);
        match (tree.pointer_mut(to).unwrap(), random.u8(..6)) {
            (Value::Object(map), 0 | 1) => map.retain(|_, _| random.u8(..4) > 0),
            (Value::Object(map), 2 | 3) => drop(map.insert(key.into(), other)),
            (Value::Object(map), 4) => {
                drop(map.insert(odd.into(), map.values().next().cloned().unwrap_or(other)))
            }
            (Value::Array(list), 0..=2) => list.extend_from_within(..),
            (Value::String(text), 0) => text.push_str(odd),
            (value, 5) => *value = pick(random, &[json!(null), json!({}), json!([]), other]).clone(),
            (value, _) => *value = serde_json::from_str(odd).unwrap_or(odd.into()),
        }
    }
    tree
}
