//! Format strings, which stay on the host.

use eshmem_contract::mailbox::Request;

use crate::chip::mailbox::request_with;

/// Names part of a format string to the host.
#[derive(Clone, Copy)]
pub struct Piece(pub(super) u32);

impl Piece {
    /// The piece that the macros have put at `bytes`, in a section that is never loaded.
    #[inline(always)]
    pub fn at<const N: usize>(bytes: *const [u8; N]) -> Self {
        Self(bytes.addr() as u32)
    }

    /// Prints a piece that has no placeholder.
    #[inline(always)]
    pub fn print(self) {
        request_with(Request::PrintText, self.0);
    }
}
