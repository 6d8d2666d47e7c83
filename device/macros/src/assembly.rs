//! `assembly_text!`, which lets a routine call its registers and symbols by name.

use std::collections::HashMap;

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::parse::{Parse, ParseStream};
use syn::{Error, Ident, LitStr, Result, Token, bracketed};

/// `[symbol, ...] [name = register, ...] "line" ...`
pub struct Routine {
    /// Each name, and how the link stage spells what it stands for.
    names: Vec<(Ident, String)>,
    lines: Vec<LitStr>,
}

impl Parse for Routine {
    fn parse(input: ParseStream) -> Result<Self> {
        let (symbols, registers);
        bracketed!(symbols in input);
        bracketed!(registers in input);
        let symbols = symbols.parse_terminated(Ident::parse, Token![,])?.into_iter().enumerate();
        let mut names =
            Vec::from_iter(symbols.map(|(index, name)| (name, format!("symbol{index}"))));
        names.extend(registers.parse_terminated(named_register, Token![,])?);
        let mut lines = Vec::new();
        while !input.is_empty() {
            lines.push(input.parse()?);
        }
        Ok(Self { names, lines })
    }
}

fn named_register(input: ParseStream) -> Result<(Ident, String)> {
    let name = input.parse()?;
    input.parse::<Token![=]>()?;
    Ok((name, input.parse::<Ident>()?.to_string()))
}

/// One string of `.ascii` directives, which hold the lines with each name replaced.
pub fn expand(Routine { names, lines }: Routine) -> Result<TokenStream> {
    let lines = Vec::from_iter(lines.iter().map(LitStr::value));
    let mut meanings = HashMap::new();
    for (name, meaning) in names {
        let is_label = lines.contains(&format!("{name}:"));
        if is_label || meanings.insert(name.to_string(), meaning).is_some() {
            return Err(Error::new_spanned(name, "the routine has this name already"));
        }
    }
    let directive = |line: &String| {
        let (mnemonic, operands) = line.trim().split_once(' ').unwrap_or((line, ""));
        format!(".ascii \"{mnemonic} {}\\n\"\n", replace_words(operands, &meanings))
    };
    Ok(String::from_iter(lines.iter().map(directive)).into_token_stream())
}

fn replace_words(text: &str, meanings: &HashMap<String, String>) -> String {
    let ends_word = |character: char| !character.is_alphanumeric() && character != '_';
    let replace = |piece: &str| {
        let word = piece.trim_end_matches(ends_word);
        meanings.get(word).map_or(word, String::as_str).to_owned() + &piece[word.len()..]
    };
    text.split_inclusive(ends_word).map(replace).collect()
}
