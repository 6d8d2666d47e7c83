//! Puts the text of a print where only the host reads it.

use eshmem_contract::mailbox::Stream;
use eshmem_contract::piece::{FRAME_BYTES, Piece, SECTION};
use proc_macro2::{Literal, TokenStream};
use quote::quote;

/// An expression for the handle by which a PE names `piece` to the host.
pub fn handle(piece: Piece) -> TokenStream {
    let bytes: Vec<u8> = piece.encode().collect();
    let (length, bytes) = (bytes.len(), Literal::byte_string(&bytes));
    quote!({
        #[unsafe(link_section = #SECTION)]
        static PIECE: [u8; #length] = *#bytes;
        ::eshmem::__private::Piece::at(&raw const PIECE)
    })
}

/// A statement that prints `text`, if there is any.
pub fn print_text(stream: Stream, text: &str) -> Option<TokenStream> {
    let piece = handle(Piece { stream, before: text, placeholder: "", after: "" });
    (!text.is_empty()).then(|| quote!(#piece.print();))
}

/// An expression that prints to standard error a constant `text`, which only rustc can evaluate.
pub fn eprint_constant(text: TokenStream) -> TokenStream {
    quote!({
        const TEXT: &str = #text;
        #[unsafe(link_section = #SECTION)]
        static PIECE: [u8; #FRAME_BYTES + TEXT.len()] = ::eshmem::__private::PieceText::encode_text(
            ::eshmem::__private::Stream::Error,
            TEXT,
        );
        ::eshmem::__private::Piece::at(&raw const PIECE).print()
    })
}

/// An expression for the handle of what a panic's message starts with.
pub fn heading(name: &str) -> TokenStream {
    let before = &format!("{name}: ");
    handle(Piece { stream: Stream::Panic, before, placeholder: "", after: "" })
}
