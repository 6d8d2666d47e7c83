//! `host_printf!`: a C format string becomes one request to the host for each conversion.

use eshmem_contract::mailbox::Stream;
use eshmem_contract::piece::Piece;
use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Error, Expr, LitStr, Result, Token};

use crate::format::binding;
use crate::piece::{handle, print_text};

pub struct Printf {
    format: LitStr,
    values: Punctuated<Expr, Token![,]>,
}

impl Parse for Printf {
    fn parse(input: ParseStream) -> Result<Self> {
        let format = input.parse()?;
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
        Ok(Self { format, values: Punctuated::parse_terminated(input)? })
    }
}

/// A conversion and the text before it.
struct Conversion {
    before: String,
    placeholder: String,
    /// The runtime's function that takes only the types which this conversion prints.
    printer: &'static str,
}

pub fn expand(Printf { format, values }: Printf) -> Result<TokenStream> {
    let error = |message| Error::new(format.span(), message);
    let (conversions, rest) = split(&format.value()).map_err(error)?;
    let (wanted, given) = (conversions.len(), values.len());
    if wanted != given {
        return Err(error(format!("the format takes {wanted} arguments, and there are {given}")));
    }
    let mut statements = Vec::new();
    for (index, (conversion, value)) in conversions.iter().zip(&values).enumerate() {
        let Conversion { before, placeholder, printer } = conversion;
        let after = if index + 1 == wanted { &rest } else { "" };
        let piece = handle(Piece { stream: Stream::Out, before, placeholder, after });
        let printer = Ident::new(printer, value.span());
        let mut variable = binding(index);
        variable.set_span(variable.span().located_at(value.span()));
        statements.push(quote_spanned! {value.span()=>
            ::eshmem::__private::printf::#printer(#piece, #variable);
        });
    }
    if conversions.is_empty() {
        statements.extend(print_text(Stream::Out, &rest));
    }
    let (values, bindings) = (values.iter(), (0..given).map(binding));
    Ok(quote!(match (#(&(#values),)*) {
        (#(#bindings,)*) => { #(#statements)* }
    }))
}

/// The conversions of a format string, and the text after the last.
fn split(mut format: &str) -> std::result::Result<(Vec<Conversion>, String), String> {
    let (mut conversions, mut text) = (Vec::new(), String::new());
    while let Some((plain, rest)) = format.split_once('%') {
        text += plain;
        if let Some(rest) = rest.strip_prefix('%') {
            text.push('%');
            format = rest;
            continue;
        }
        let after_options = rest.trim_start_matches(|c| "-+ #.0123456789".contains(c));
        let options = &rest[..rest.len() - after_options.len()];
        let mut chars = after_options.trim_start_matches(|c| "hljztL".contains(c)).chars();
        let letter =
            chars.next().ok_or("the format ends inside a conversion: write `%%` for `%`")?;
        let printer = match letter {
            'd' | 'i' | 'u' | 'o' | 'x' | 'X' | 'p' => "integer",
            'f' | 'F' | 'e' | 'E' | 'g' | 'G' | 'a' | 'A' => "float",
            'c' => "character",
            's' => "text",
            '*' => return Err("`*` is not supported: `println!` takes `{:width$}`".into()),
            _ => return Err(format!("`%{letter}` is no conversion: write `%%` for `%`")),
        };
        let (before, placeholder) = (std::mem::take(&mut text), format!("%{options}{letter}"));
        conversions.push(Conversion { before, placeholder, printer });
        format = chars.as_str();
    }
    Ok((conversions, text + format))
}
