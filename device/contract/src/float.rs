//! How `core::fmt` has the host turn a float into text, with
//! [`Request::FormatFloat`](crate::mailbox::Request::FormatFloat).

/// The most text that one request gives. It ends with a whole character.
pub const PART_BYTES: usize = 32;

/// A width or a precision that the placeholder does not have.
pub const NO_COUNT: u32 = u32::MAX;

/// A float, and its placeholder.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Float {
    /// The value.
    pub bits: u64,
    /// The least width, or [`NO_COUNT`].
    pub width: u32,
    /// The precision, or [`NO_COUNT`].
    pub precision: u32,
    /// The padding character.
    pub fill: u32,
    /// 4 for `f32`, or 8 for `f64`.
    pub bytes: u8,
    /// `?`, `e`, `E`, or a space for `Display`.
    pub style: u8,
    /// `<`, `^` or `>`.
    pub align: u8,
    /// The `+` flag.
    pub plus: bool,
    /// The `0` flag.
    pub zero: bool,
}
