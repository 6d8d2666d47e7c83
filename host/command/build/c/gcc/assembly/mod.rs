//! Epiphany assembly, in the form in which it passes through clang and lld to the link stage.
//! `eshmem_link::assembly` describes that form.

mod dialect;
pub mod file;
mod operands;
mod piece;
pub mod statements;

pub use dialect::is_epiphany;
use eshmem_link::assembly::{Form, OPCODE, TEXT_SECTION};

use super::tokens::quoted;

/// RV32 assembly for a piece or a unit: its word, its `text`, and the addresses of its symbols.
fn carrier(form: Form, text: &str, addresses: &[String]) -> String {
    let word = (addresses.len() as u32) << 20 | (form as u32) << 12 | OPCODE;
    let addresses = String::from_iter(addresses.iter().map(|address| format!(", {address}")));
    format!(
        ".4byte {word}, 1f{addresses}\n{}",
        beside_texts(&format!("1: .asciz {}", quoted(text)))
    )
}

/// `directive`, in a section that is never loaded.
fn beside_texts(directive: &str) -> String {
    format!(".pushsection {TEXT_SECTION}, \"\"\n{directive}\n.popsection\n")
}

/// A line by which an assembler learns the place of the next.
pub fn line_marker(file: &str, line: usize) -> String {
    format!("# {line} {}\n", quoted(file))
}
