//! Protobuf fields read and written in place, on prost's primitives.
//!
//! Generated types copy every string. These borrow, which is what lets an ACK cost no allocation
//! and a response be put together from bytes that were encoded earlier.

use bytes::BufMut;
use prost::encoding::{
    DecodeContext, WireType, decode_key, decode_varint, encode_key, encode_varint, encoded_len_varint,
    key_len, skip_field,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("not a valid protobuf message")]
pub struct Malformed;

/// The length-delimited fields of a message, as number and content. Other fields are skipped.
#[derive(Debug, Clone)]
pub struct WireFields<'a>(pub &'a [u8]);

impl<'a> WireFields<'a> {
    /// The last value of a field, which is the one that counts. It is empty if the field is absent.
    pub fn get(self, number: u32) -> Result<&'a [u8], Malformed> {
        let mut found: &[u8] = &[];
        for field in self {
            let (this, content) = field?;
            if this == number {
                found = content;
            }
        }
        Ok(found)
    }

    /// Each value of a repeated field.
    pub fn repeated(self, number: u32) -> impl Iterator<Item = Result<&'a [u8], Malformed>> {
        self.filter_map(move |field| {
            field.map(|(this, content)| (this == number).then_some(content)).transpose()
        })
    }

    fn advance(&mut self) -> Result<Option<(u32, &'a [u8])>, Malformed> {
        while !self.0.is_empty() {
            let (number, wire_type) = decode_key(&mut self.0).or(Err(Malformed))?;
            if wire_type != WireType::LengthDelimited {
                skip_field(wire_type, number, &mut self.0, DecodeContext::default()).or(Err(Malformed))?;
                continue;
            }
            let length = decode_varint(&mut self.0).or(Err(Malformed))?;
            let length = usize::try_from(length).or(Err(Malformed))?;
            let (content, rest) = self.0.split_at_checked(length).ok_or(Malformed)?;
            self.0 = rest;
            return Ok(Some((number, content)));
        }
        Ok(None)
    }
}

impl<'a> Iterator for WireFields<'a> {
    type Item = Result<(u32, &'a [u8]), Malformed>;

    fn next(&mut self) -> Option<Self::Item> {
        self.advance().inspect_err(|_| self.0 = &[]).transpose()
    }
}

pub fn text(content: &[u8]) -> Result<&str, Malformed> {
    str::from_utf8(content).or(Err(Malformed))
}

/// The zone of a node's locality, which is empty if it has none. Protobuf merges the occurrences of a message field.
pub fn zone_of_node(node: &[u8]) -> Result<&str, Malformed> {
    let mut zone: &[u8] = &[];
    for field in WireFields(node) {
        if let (NODE_LOCALITY, locality) = field? {
            zone =
                Some(WireFields(locality).get(LOCALITY_ZONE)?).filter(|new| !new.is_empty()).unwrap_or(zone);
        }
    }
    text(zone)
}

/// The node, in this zone unless it has one.
pub fn with_default_zone(node: &[u8], zone: Option<&str>) -> Vec<u8> {
    let mut node = node.to_vec();
    if let Some(zone) = zone.filter(|_| zone_of_node(&node) == Ok("")) {
        put_header(&mut node, NODE_LOCALITY, wrapped_len(LOCALITY_ZONE, zone.len()));
        put_bytes(&mut node, LOCALITY_ZONE, zone.as_bytes());
    }
    node
}

const NODE_LOCALITY: u32 = 4;
const LOCALITY_ZONE: u32 = 2;

/// The size of a length-delimited field with `length` bytes of content.
pub fn wrapped_len(number: u32, length: usize) -> usize {
    key_len(number) + encoded_len_varint(length as u64) + length
}

/// Starts a length-delimited field; `length` bytes of content must follow.
pub fn put_header(out: &mut impl BufMut, number: u32, length: usize) {
    encode_key(number, WireType::LengthDelimited, out);
    encode_varint(length as u64, out);
}

pub fn put_bytes(out: &mut impl BufMut, number: u32, content: &[u8]) {
    put_header(out, number, content.len());
    out.put_slice(content);
}

/// The seconds of an encoded `Duration`, whose first field is laid out as a `UInt64Value`.
pub fn whole_seconds(duration: &[u8]) -> Result<u64, Malformed> {
    <u64 as prost::Message>::decode(duration).or(Err(Malformed))
}

/// The message without its fields of this number.
pub fn without(message: &[u8], number: u32) -> Result<Vec<u8>, Malformed> {
    let mut out = Vec::new();
    let mut rest = message;
    while !rest.is_empty() {
        let start = rest;
        let (this, wire_type) = decode_key(&mut rest).or(Err(Malformed))?;
        skip_field(wire_type, this, &mut rest, DecodeContext::default()).or(Err(Malformed))?;
        if this != number {
            out.extend_from_slice(&start[..start.len() - rest.len()]);
        }
    }
    Ok(out)
}

/// The length of the prefix of a gRPC message: a compression flag and a length.
pub const PREFIX: usize = 5;

pub fn framed(message: &[u8]) -> prost::bytes::Bytes {
    [&[0][..], &(message.len() as u32).to_be_bytes(), message].concat().into()
}
