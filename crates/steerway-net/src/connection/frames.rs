//! Finds the frame headers in what a peer sends, since h2 does not tell what was acknowledged.

const HEADER_BYTES: usize = 9;
const SETTINGS: u8 = 4;
const ACK: u8 = 1;

#[derive(Debug, Default, PartialEq)]
pub(super) struct FrameSummary {
    pub(super) highest_stream: u32,
    pub(super) has_settings_ack: bool,
}

#[derive(Debug, Default)]
pub(super) struct FrameScanner {
    header: [u8; HEADER_BYTES],
    header_filled: usize,
    payload_left: usize,
}

impl FrameScanner {
    /// Takes the next bytes of the connection, and sums up the frames whose headers end in them.
    pub(super) fn scan(&mut self, mut bytes: &[u8]) -> FrameSummary {
        let mut summary = FrameSummary::default();
        while !bytes.is_empty() {
            let skipped = self.payload_left.min(bytes.len());
            self.payload_left -= skipped;
            let (part, rest) =
                bytes[skipped..].split_at((HEADER_BYTES - self.header_filled).min(bytes.len() - skipped));
            self.header[self.header_filled..][..part.len()].copy_from_slice(part);
            self.header_filled += part.len();
            bytes = rest;
            if self.header_filled == HEADER_BYTES {
                let [high, middle, low, kind, flags, stream @ ..] = self.header;
                self.header_filled = 0;
                self.payload_left = u32::from_be_bytes([0, high, middle, low]) as usize;
                summary.highest_stream = summary.highest_stream.max(u32::from_be_bytes(stream) << 1 >> 1);
                summary.has_settings_ack |= kind == SETTINGS && flags & ACK != 0;
            }
        }
        summary
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headers_are_found_wherever_the_reads_end_and_never_in_a_payload() {
        let ack = [0, 0, 0, SETTINGS, ACK, 0, 0, 0, 0];
        let data = [&[0, 0, 18, 0, 0, 0x80, 0, 0, 5][..], &ack, &[0, 0, 0, 1, 0, 0, 0, 0, 99]].concat();
        for (bytes, has_ack) in [(data.clone(), false), ([&data[..], &ack].concat(), true)] {
            for size in 1..=bytes.len() {
                let mut scanner = FrameScanner::default();
                let found: Vec<_> = bytes.chunks(size).map(|read| scanner.scan(read)).collect();
                assert_eq!(found.iter().map(|summary| summary.highest_stream).max(), Some(5));
                assert_eq!(found.iter().any(|summary| summary.has_settings_ack), has_ack);
            }
        }
    }
}
