//! Little-endian fields off the front of a slice. Each gives `None` where the bytes run out.

#[inline(always)]
pub fn bytes<'a>(rest: &mut &'a [u8], length: usize) -> Option<&'a [u8]> {
    rest.split_off(..length)
}

/// An unsigned integer of up to eight bytes.
#[inline(always)]
pub fn number(rest: &mut &[u8], length: usize) -> Option<usize> {
    bytes(rest, length).map(unsigned)
}

#[inline(always)]
pub fn unsigned(bytes: &[u8]) -> usize {
    bytes.iter().rev().fold(0, |all, &byte| all << 8 | usize::from(byte))
}

/// Bytes that follow their own count, which takes `length` bytes.
pub fn counted<'a>(rest: &mut &'a [u8], length: usize) -> Option<&'a [u8]> {
    number(rest, length).and_then(|count| bytes(rest, count))
}

/// A base-128 integer of up to 32 bits, as pgen files write them.
#[inline(always)]
pub fn varint(rest: &mut &[u8]) -> Option<usize> {
    let mut value = 0;
    for shift in [0, 7, 14, 21, 28] {
        let byte = *rest.split_off_first()?;
        value |= u32::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(value as usize);
        }
    }
    None
}

/// The 57 or more bits from bit `at`, with zeros past the end.
#[inline(always)]
pub fn bits(bytes: &[u8], at: usize) -> u64 {
    let rest = &bytes[(at / 8).min(bytes.len())..];
    rest.first_chunk().map_or_else(|| unsigned(rest) as u64, |word| u64::from_le_bytes(*word)) >> (at % 8)
}
