//! A choice among fixed texts that costs no code for each of them.

use std::collections::BTreeMap;

use eshmem_contract::mailbox::Stream;
use eshmem_contract::piece::{Piece, SECTION};
use proc_macro2::{Literal, TokenStream};
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::{Expr, LitInt, LitStr, Result, Token};

pub struct Table {
    index: Expr,
    otherwise: String,
    texts: BTreeMap<usize, String>,
}

impl Parse for Table {
    fn parse(input: ParseStream) -> Result<Self> {
        let index = input.parse()?;
        input.parse::<Token![,]>()?;
        let otherwise = input.parse::<LitStr>()?.value();
        let mut texts = BTreeMap::new();
        while !input.is_empty() {
            let number = input.parse::<LitInt>()?.base10_parse()?;
            texts.insert(number, input.parse::<LitStr>()?.value());
        }
        Ok(Self { index, otherwise, texts })
    }
}

pub fn expand(Table { index, otherwise, texts }: Table) -> TokenStream {
    let count = texts.keys().last().map_or(1, |last| last + 2);
    let rows: Vec<Vec<u8>> = (0..count)
        .map(|number| texts.get(&number).unwrap_or(&otherwise))
        .map(|before| Piece { stream: Stream::Panic, before, placeholder: "", after: "" })
        .map(|piece| piece.encode().collect())
        .collect();
    let stride = rows.iter().map(Vec::len).max().unwrap_or(0).next_power_of_two();
    let padded = rows.into_iter().map(|mut row| {
        row.resize(stride, 0);
        Literal::byte_string(&row)
    });
    quote!({
        #[unsafe(link_section = #SECTION)]
        static PIECES: [[u8; #stride]; #count] = [#(*#padded),*];
        let row = usize::min(#index, #count - 1);
        ::eshmem::__private::Piece::at((&raw const PIECES).cast::<[u8; #stride]>().wrapping_add(row))
            .print()
    })
}
