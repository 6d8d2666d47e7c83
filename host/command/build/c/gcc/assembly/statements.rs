//! Finds the uses of `asm` in C and C++, and rewrites those that are the Epiphany's.

use std::ops::Range;

use anyhow::Result;
use eshmem_isa::Register;

use super::super::notes::Notes;
use super::super::sections::Namer;
use super::super::tokens::{Source, quoted};
use super::dialect::names_register;
use super::operands::{Statement, Variable};
use super::{file, is_epiphany, line_marker, piece};

const QUALIFIERS: [&str; 7] =
    ["volatile", "__volatile", "__volatile__", "inline", "__inline", "__inline__", "goto"];

/// An open bracket.
struct Scope {
    start: usize,
    /// Whether it is the brace of a function, or of anything else but a namespace or `extern "C"`.
    is_body: bool,
    variables: Vec<Variable>,
}

pub fn rewrite(source: &mut Source, notes: &mut Notes, namer: &mut Namer) -> Result<()> {
    let (mut scopes, mut last_opened) = (Vec::<Scope>::new(), 0);
    let (mut statements, mut outside_functions) = (Vec::new(), Vec::new());
    for index in 0..source.count() {
        match source.token(index) {
            bracket @ ("(" | "{") => {
                let before = [1, 2].map(|back| source.token(index.wrapping_sub(back)));
                let is_body =
                    bracket == "{" && !before.contains(&"namespace") && before[1] != "extern";
                scopes.push(Scope { start: index, is_body, variables: Vec::new() });
            }
            ")" | "}" => last_opened = scopes.pop().map_or(0, |scope| scope.start),
            "asm" | "__asm" | "__asm__" => {
                let mut after = index + 1..;
                let open = after.find(|&at| !QUALIFIERS.contains(&source.token(at))).unwrap_or(0);
                if source.token(open) != "(" {
                    continue;
                }
                let (tokens, inside) =
                    (index..source.closing(open) + 1, open + 1..source.closing(open));
                let function = scopes.iter().find(|scope| scope.is_body).map(|scope| scope.start);
                if tokens.end > source.count() {
                    break;
                } else if open == index + 1 && !starts_statement(source, index, last_opened) {
                    let variable =
                        take_variable(source, tokens, function.is_some(), notes.is_esdk)?;
                    let scope = scopes.iter_mut().rfind(|scope| scope.is_body);
                    scope
                        .into_iter()
                        .zip(variable)
                        .for_each(|(it, variable)| it.variables.push(variable));
                } else if let Some(function) = function {
                    let variables = scopes.iter().flat_map(|it| it.variables.clone()).collect();
                    statements.push(Statement { tokens, inside, function, variables });
                } else if let Some(text) = source.string(inside) {
                    outside_functions.push((tokens, text));
                }
            }
            _ => {}
        }
    }
    let labels = statements.iter().flat_map(|statement| labels(source, statement)).collect();
    // One may lie inside an operand of another.
    for statement in statements.iter().rev() {
        piece::rewrite(source, statement, &labels, notes)?;
    }
    rewrite_as_file(source, &outside_functions, notes, namer)
}

/// The labels that a statement's text defines.
fn labels(source: &Source, statement: &Statement) -> Vec<String> {
    let template = source.split(statement.inside.clone(), ":").swap_remove(0);
    let text = source.string(template).unwrap_or_default();
    text.lines().filter_map(|line| Some(line.split_once(':')?.0.trim().to_owned())).collect()
}

/// Otherwise it gives a declaration its name or its register. `last_opened` is the bracket that
/// was closed last.
fn starts_statement(source: &Source, index: usize, last_opened: usize) -> bool {
    match source.token(index.wrapping_sub(1)) {
        ")" => {
            matches!(source.token(last_opened.wrapping_sub(1)), "if" | "while" | "for" | "switch")
        }
        before => matches!(before, "" | ";" | "{" | "}" | ":" | "else" | "do" | "__extension__"),
    }
}

/// Reads `register int x asm("r0")`, and leaves a plain variable.
fn take_variable(
    source: &mut Source,
    label: Range<usize>,
    is_local: bool,
    is_esdk: bool,
) -> Result<Option<Variable>> {
    let declaration = source.declaration_before(label.start);
    let name = source.string(label.start + 2..label.end - 1).unwrap_or_default();
    let name = name.trim_start_matches('%');
    let register = Register::from_name(name).filter(|_| is_esdk || names_register(name));
    let Some(register) = register.filter(|_| declaration.contains(&"register")) else {
        return Ok(None);
    };
    if register == Register::SP && !is_local {
        source.replace(label, "__asm__(\"sp\")");
        return Ok(None);
    } else if !is_local {
        let reason = "a global variable cannot have a register of its own: make it a plain one";
        return Err(source.error(label.start, reason));
    }
    if matches!(register.number(), 12 | 14 | 28..=31) {
        let reason =
            format!("no variable can have {register:?}, which the link stage keeps for itself");
        return Err(source.error(label.start, reason));
    }
    let is_long = |word: &&&str| **word == "long";
    let is_wide = declaration.iter().filter(is_long).count() == 2
        || declaration.iter().any(|word| *word == "double" || word.ends_with("int64_t"));
    let is_wide = is_wide && !declaration.contains(&"*");
    let variable = Variable { name: source.token(label.start - 1).into(), register, is_wide };
    let is_unset = source.token(label.end) != "=" && !declaration.contains(&"const");
    source.replace(label, &if is_unset { piece::initialiser(&variable) } else { String::new() });
    Ok((register != Register::SP).then_some(variable))
}

/// All the assembly that stands outside functions makes one file.
fn rewrite_as_file(
    source: &mut Source,
    parts: &[(Range<usize>, String)],
    notes: &mut Notes,
    namer: &mut Namer,
) -> Result<()> {
    let placed = |(tokens, text): &(Range<usize>, String)| {
        let (file, line) = source.file_and_line(tokens.start);
        line_marker(file, line) + text + "\n"
    };
    let text = String::from_iter(parts.iter().map(placed));
    if is_epiphany(&text, notes.is_esdk, false) {
        let rv32 = file::translate(&text, "", &[], notes, namer)?;
        parts.iter().for_each(|(tokens, _)| source.replace(tokens.clone(), "__asm__(\"\")"));
        source.append(&format!("__asm__({});", quoted(&rv32)));
    }
    Ok(())
}
