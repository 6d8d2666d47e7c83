//! The parts of a format string of `host_printf!`.

use eshmem_contract::piece;

use super::write_formatted;

/// Some text with at most one conversion.
#[derive(Clone, Copy)]
pub struct Piece(piece::Piece<'static>);

impl Piece {
    /// The piece that the macro has put in the static at `bytes`.
    #[allow(clippy::not_unsafe_ptr_arg_deref, reason = "only the macro calls it")]
    pub fn at<const N: usize>(bytes: *const [u8; N]) -> Self {
        // SAFETY: the macro passes the address of an immutable static.
        Self(piece::Piece::decode(unsafe { &*bytes }).expect("the macro encodes whole pieces"))
    }

    /// Prints a piece that has no conversion.
    pub fn print(self) {
        self.print_with("");
    }

    /// The conversion's flags, width and precision, and its letter.
    pub(super) fn conversion(self) -> (&'static str, &'static str) {
        self.0.placeholder[1..].split_at(self.0.placeholder.len() - 2)
    }

    pub(super) fn print_with(self, value: &str) {
        write_formatted(self.0.stream, format_args!("{}{value}{}", self.0.before, self.0.after));
    }
}
