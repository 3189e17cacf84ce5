use fastrand::Rng;
use prost::encoding::{decode_varint, encode_varint};

use super::{ODD_TEXTS, pick};

const ODD_NUMBERS: &[u64] =
    &[0, 1, 2, 3, 101, 1_000_001, 1 << 31, u32::MAX as u64, i64::MAX as u64, u64::MAX];

#[derive(Clone)]
enum FieldValue {
    Number(u64),
    Bytes(Vec<u8>),
}

fn split(mut message: &[u8]) -> Option<Vec<(u64, FieldValue)>> {
    let mut fields = Vec::new();
    while !message.is_empty() {
        let key = decode_varint(&mut message).ok()?;
        let number = decode_varint(&mut message).ok()?;
        fields.push(match key & 7 {
            0 => (key >> 3, FieldValue::Number(number)),
            2 => (key >> 3, FieldValue::Bytes(message.split_off(..number as usize)?.into())),
            _ => return None,
        });
    }
    Some(fields)
}

/// Changes one field, at any depth. The lengths around it stay right.
pub fn mutate_protobuf(random: &mut Rng, message: &[u8]) -> Vec<u8> {
    let Some(mut fields) = split(message).filter(|fields| !fields.is_empty() && random.u8(..30) > 0) else {
        let at = random.usize(..=message.len());
        return match random.u8(..4) {
            0 => message[..at].into(),
            1 => [&message[..at], &[random.u8(..)], &message[at..]].concat(),
            _ => pick(random, ODD_TEXTS).as_bytes().into(),
        };
    };
    let index = random.usize(..fields.len());
    let number = *pick(random, ODD_NUMBERS);
    match (random.u8(..16), &mut fields[index].1) {
        (0, _) => drop(fields.remove(index)),
        (1, _) => fields.push(fields[index].clone()),
        (2, _) => fields[index].0 = random.u64(1..12),
        (3, _) => fields.push((random.u64(1..12), FieldValue::Number(number))),
        (_, FieldValue::Number(own)) => *own = number,
        (_, FieldValue::Bytes(bytes)) => *bytes = mutate_protobuf(random, bytes),
    }
    let mut out = Vec::new();
    for (field, content) in fields {
        let (wire_type, number, bytes) = match content {
            FieldValue::Number(number) => (0, number, Vec::new()),
            FieldValue::Bytes(bytes) => (2, bytes.len() as u64, bytes),
        };
        [field << 3 | wire_type, number].into_iter().for_each(|varint| encode_varint(varint, &mut out));
        out.extend(bytes);
    }
    out
}
