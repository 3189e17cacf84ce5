//! As much of HTTP/2 as one gRPC stream needs. A whole library would make the generator the limit.

pub(super) const DATA: u8 = 0;
pub(super) const HEADERS: u8 = 1;
pub(super) const RESET: u8 = 3;
pub(super) const SETTINGS: u8 = 4;
pub(super) const PING: u8 = 6;
pub(super) const GO_AWAY: u8 = 7;
pub(super) const WINDOW_UPDATE: u8 = 8;

pub(super) const ACK: u8 = 1;
pub(super) const END_STREAM: u8 = 1;
pub(super) const END_HEADERS: u8 = 4;

pub(super) const INITIAL_WINDOW_SIZE: u16 = 4;
pub(super) const DEFAULT_WINDOW: u32 = 65_535;
pub(super) const MAX_FRAME: usize = 16_384;
pub(super) const HEAD: usize = 9;
pub(super) const STREAM: u32 = 1;

pub(super) fn put(out: &mut Vec<u8>, kind: u8, flags: u8, stream: u32, payload: &[u8]) {
    out.extend_from_slice(&(payload.len() as u32).to_be_bytes()[1..]);
    out.extend_from_slice(&[kind, flags]);
    out.extend_from_slice(&stream.to_be_bytes());
    out.extend_from_slice(payload);
}

/// Settings that open both of the peer's windows this wide.
pub(super) fn put_settings(out: &mut Vec<u8>, window: u32) {
    put(out, SETTINGS, 0, 0, &[&INITIAL_WINDOW_SIZE.to_be_bytes()[..], &window.to_be_bytes()].concat());
    put(out, WINDOW_UPDATE, 0, 0, &(window - DEFAULT_WINDOW).to_be_bytes());
}

/// Writes the headers as HPACK literals, each shorter than 127 bytes.
pub(super) fn put_headers(out: &mut Vec<u8>, headers: &[(&str, &str)]) {
    let literal = |(name, value): &(&str, &str)| {
        [&[0, name.len() as u8], name.as_bytes(), &[value.len() as u8], value.as_bytes()].concat()
    };
    put(out, HEADERS, END_HEADERS, STREAM, &headers.iter().flat_map(literal).collect::<Vec<_>>());
}

pub(super) fn put_message(out: &mut Vec<u8>, message: &[u8]) {
    out.push(0);
    out.extend_from_slice(&(message.len() as u32).to_be_bytes());
    out.extend_from_slice(message);
}

pub(super) fn number(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0, |number, &byte| number << 8 | u32::from(byte))
}
