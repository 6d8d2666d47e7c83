//! GCC's `interrupt` attribute and its kin. A handler becomes a plain function in the section by
//! which the link stage knows one.

use std::ops::Range;

use anyhow::Result;
use eshmem_contract::opcode::{EXCLUSIVE_HANDLER, HANDLER_SECTION};

use super::tokens::Source;

/// GCC's names for vectors 1 to 9.
const VECTORS: [&str; 9] = [
    "software_exception",
    "page_miss",
    "timer0",
    "timer1",
    "message",
    "dma0",
    "dma1",
    "wand",
    "swi",
];

/// They say how to reach a function, which the link stage works out.
const SETTLED_BY_THE_LINK: [&str; 3] = ["long_call", "short_call", "forwarder_section"];

pub fn rewrite(source: &mut Source) -> Result<()> {
    let attributes = source.attributes();
    for (name, tokens) in &attributes {
        if SETTLED_BY_THE_LINK.contains(&name.as_str()) {
            source.replace(tokens.clone(), "");
        }
        if name != "interrupt" && name != "disinterrupt" {
            continue;
        }
        let declaration = declaration_around(source, tokens.start);
        let beside = |wanted: &str| {
            let mut others = attributes.iter().filter(|(_, it)| declaration.contains(&it.start));
            others.find(|(name, _)| name == wanted).map(|(_, tokens)| tokens.clone())
        };
        if name == "disinterrupt" {
            if beside("interrupt").is_none() {
                let message = "`disinterrupt` works only beside `interrupt`: in another function, \
                               call e_irq_global_mask";
                return Err(source.error(tokens.start, message));
            }
            source.replace(tokens.clone(), "");
            continue;
        }
        if let Some(section) = beside("section") {
            log::warn!(
                "{}: a handler lies with the rest of the code, whatever its section",
                source.place(section.start)
            );
            source.replace(section, "");
        }
        let mut section = HANDLER_SECTION.to_owned();
        if beside("disinterrupt").is_some() {
            section += &format!(".{EXCLUSIVE_HANDLER}");
        }
        let vectors = vectors(source, tokens.clone())?;
        section.extend(vectors.iter().map(|number| format!(".{number}")));
        // Nothing in the program need name a handler that a vector leads to.
        let keep = if vectors.is_empty() { "" } else { ", __used__, __retain__" };
        source.replace(tokens.clone(), &format!("__section__(\"{section}\"), __noinline__{keep}"));
    }
    Ok(())
}

/// The tokens between the nearest ends of statements and blocks.
fn declaration_around(source: &Source, index: usize) -> Range<usize> {
    let is_end = |&index: &usize| matches!(source.token(index), ";" | "{" | "}");
    let start = (0..index).rfind(is_end).map_or(0, |end| end + 1);
    start..(index..source.count()).find(is_end).unwrap_or(source.count())
}

/// The numbers of the vectors that `interrupt("timer0", ...)` names.
fn vectors(source: &Source, attribute: Range<usize>) -> Result<Vec<usize>> {
    let arguments = attribute.start + 2..attribute.end - 1;
    if arguments.is_empty() {
        return Ok(Vec::new());
    }
    let number = |argument: Range<usize>| {
        let name = source.string(argument).unwrap_or_default();
        let index = VECTORS.iter().position(|&known| known == name);
        index.map(|index| index + 1).ok_or_else(|| {
            let known = VECTORS.join(", ");
            source.error(attribute.start, format!("a handler can serve {known}, but not `{name}`"))
        })
    };
    source.split(arguments, ",").into_iter().map(number).collect()
}
