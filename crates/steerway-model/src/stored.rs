//! The IR as JSON, which is how a rollout keeps a last good configuration. The names of fields and variants are a
//! part of that stored format.
//!
//! Thousands of routes may share a policy, so each is written once, in a list that the nodes refer to.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use parking_lot::Mutex;
use serde::de::{DeserializeOwned, Error as _};
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::ir::{PolicyValue, read_failure};

/// One of the program's own words, such as a cipher's name. Read it with `deserialize_with = "words"`.
pub type Word = &'static str;

/// Reads the value of the policy of this kind from JSON.
pub type ReadPolicy = fn(&str, &str) -> serde_json::Result<Arc<dyn PolicyValue>>;

/// A word that is read stays in memory. The program has about 150.
const MAX_WORDS: usize = 4096;
const MAX_WORD_BYTES: usize = 128;

#[derive(Serialize, Deserialize)]
struct Document {
    /// A policy refers only to those before it.
    policies: Vec<StoredPolicy>,
    value: Box<RawValue>,
}

#[derive(Serialize, Deserialize)]
struct StoredPolicy {
    kind: String,
    value: Box<RawValue>,
}

#[derive(Default)]
struct WrittenPolicies {
    list: Vec<StoredPolicy>,
    by_address: HashMap<*const (), usize>,
    by_content: HashMap<(String, String), usize>,
}

// serde has no way to pass these to the nodes.
thread_local! {
    static WRITTEN: RefCell<WrittenPolicies> = RefCell::default();
    static READ: RefCell<Vec<Arc<dyn PolicyValue>>> = RefCell::default();
}

pub fn write(value: &impl Serialize) -> serde_json::Result<Box<RawValue>> {
    let value = serde_json::value::to_raw_value(value);
    let policies = WRITTEN.take().list;
    serde_json::value::to_raw_value(&Document { policies, value: value? })
}

pub fn read<T: DeserializeOwned>(json: &RawValue, read_policy: ReadPolicy) -> serde_json::Result<T> {
    let Document { policies, value } = serde_json::from_str(json.get())?;
    let read_all = || {
        for StoredPolicy { kind, value } in &policies {
            let policy = read_failure(kind, value.get()).unwrap_or_else(|| read_policy(kind, value.get()))?;
            READ.with_borrow_mut(|read| read.push(policy));
        }
        serde_json::from_str(value.get())
    };
    let outcome = read_all();
    READ.take();
    outcome
}

/// Returns the policy's place in the list.
pub(crate) fn write_policy<S: Serializer>(policy: &Arc<dyn PolicyValue>) -> Result<usize, S::Error> {
    let address = Arc::as_ptr(policy).cast::<()>();
    if let Some(index) = WRITTEN.with_borrow(|written| written.by_address.get(&address).copied()) {
        return Ok(index);
    }
    let (kind, value) = policy.to_stored().map_err(S::Error::custom)?;
    Ok(WRITTEN.with_borrow_mut(|WrittenPolicies { list, by_address, by_content }| {
        let index = *by_content.entry((kind.clone(), value.get().into())).or_insert_with(|| {
            list.push(StoredPolicy { kind, value });
            list.len() - 1
        });
        by_address.insert(address, index);
        index
    }))
}

pub(crate) fn policy_at(index: usize) -> Option<Arc<dyn PolicyValue>> {
    READ.with_borrow(|read| read.get(index).cloned())
}

/// A value that is made of words.
pub trait Words: Sized {
    type Text: DeserializeOwned;

    fn intern(text: Self::Text) -> Option<Self>;
}

impl Words for Word {
    type Text = String;

    fn intern(text: String) -> Option<Self> {
        static KNOWN: Mutex<BTreeSet<Word>> = Mutex::new(BTreeSet::new());
        let mut known = KNOWN.lock();
        if !known.contains(&*text) && known.len() < MAX_WORDS && text.len() <= MAX_WORD_BYTES {
            known.insert(text.clone().leak());
        }
        known.get(&*text).copied()
    }
}

impl<T: Words> Words for Option<T> {
    type Text = Option<T::Text>;

    fn intern(text: Self::Text) -> Option<Self> {
        text.map_or(Some(None), |text| T::intern(text).map(Some))
    }
}

impl<T: Words> Words for Vec<T> {
    type Text = Vec<T::Text>;

    fn intern(text: Self::Text) -> Option<Self> {
        text.into_iter().map(T::intern).collect()
    }
}

impl Words for (Word, String) {
    type Text = (String, String);

    fn intern((word, value): Self::Text) -> Option<Self> {
        Some((Word::intern(word)?, value))
    }
}

pub fn words<'de, D: Deserializer<'de>, T: Words>(deserializer: D) -> Result<T, D::Error> {
    T::intern(T::Text::deserialize(deserializer)?).ok_or_else(|| D::Error::custom("an unknown word"))
}

/// Bytes as Base64, for `#[serde(with)]`.
pub(crate) mod bytes {
    use base64::prelude::{BASE64_STANDARD, Engine};

    use super::{Deserialize, Deserializer, Serializer};

    pub(crate) fn serialize<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(bytes))
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
        BASE64_STANDARD.decode(String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
