//! Turns an `asm` statement for the Epiphany into one for RV32 that carries it to the link stage.

use std::collections::HashSet;

use anyhow::{Result, anyhow};
use eshmem_isa::assembler::{AssemblyError, Item, Program};
use eshmem_isa::{IssueClass, Register};
use eshmem_link::assembly::{Form, OPCODE};

use super::super::notes::Notes;
use super::super::tokens::{Source, quoted};
use super::dialect::names_register;
use super::operands::{self, Kind, Operand, Statement, Variable};
use super::{beside_texts, carrier, is_epiphany, line_marker};

/// A stretch of a template's text, or a use of an operand.
enum Part<'a> {
    Text(&'a str),
    Operand { modifier: Option<char>, reference: &'a str },
}

/// `labels` are those of all the file's statements.
pub fn rewrite(
    source: &mut Source,
    statement: &Statement,
    labels: &HashSet<String>,
    notes: &mut Notes,
) -> Result<()> {
    let start = statement.tokens.start;
    let lists = source.split(statement.inside.clone(), ":");
    let Some(template) = source.string(lists[0].clone()) else { return Ok(()) };
    let items = |list: usize| {
        let items = lists.get(list).map(|tokens| source.split(tokens.clone(), ","));
        items.into_iter().flatten().filter(|tokens| !tokens.is_empty())
    };
    let clobbers = Vec::from_iter(items(3).filter_map(|tokens| source.string(tokens)));
    let qualifiers = Vec::from_iter((start + 1..statement.inside.start).map(|it| source.token(it)));
    if !is_epiphany(&template, notes.is_esdk, true) && !clobbers.iter().any(|it| names_register(it))
    {
        return Ok(());
    } else if qualifiers.contains(&"goto") {
        return Err(
            source.error(start, "`asm goto` is not supported: set an operand, and test it in C")
        );
    }
    let operands =
        items(1).chain(items(2)).map(|it| Operand::read(source, it, &statement.variables));
    let mut operands = operands.collect::<Result<Vec<_>>>()?;
    let is_basic = lists.len() == 1;
    let parts = if is_basic { vec![Part::Text(&template)] } else { parts(&template) };
    if jumps_to_label(source, statement, &parts)
        && let [target] = &operands[..]
    {
        source.replace(statement.tokens.clone(), &format!("goto *(void *)({})", target.expression));
        return Ok(());
    }

    let (file, line) = source.file_and_line(statement.inside.start);
    let text =
        fill(&parts, &mut operands, statement, &clobbers).map_err(|it| source.error(start, it))?;
    let text = line_marker(file, line) + &text;
    let survey =
        match Survey::of(&text, operands.iter().filter(|it| it.kind == Kind::Constant).count()) {
            Ok(survey) => survey,
            Err(error) if notes.is_esdk && !may_be_unused(source, statement) => {
                return Err(anyhow!(error));
            }
            // The link stage says the same, if the program turns out to need this function.
            Err(_) => Survey::default(),
        };
    if let Some(label) = survey.outside.iter().find(|&name| labels.contains(name)) {
        let reason = format!(
            "the label `{label}` belongs to another `asm` statement: put both in one, or in an \
             assembly file"
        );
        return Err(source.error(start, reason));
    }
    // Old code lists a register variable as an input, and writes it.
    for operand in operands.iter_mut().filter(|it| it.is_pinned && it.mask() & survey.writes != 0) {
        operand.is_output = true;
    }
    let is_volatile =
        qualifiers.iter().any(|it| it.contains("volatile")) || items(1).next().is_none();
    let uses_memory = is_basic || survey.uses_memory || clobbers.iter().any(|it| it == "memory");
    let c = for_clang(&text, &operands, &survey.outside, is_volatile, uses_memory);
    source.replace(statement.tokens.clone(), &c);
    if !survey.outside.is_empty() {
        // The optimiser does not look inside a statement for what the program needs.
        let names = Vec::from_iter(survey.outside.iter().map(|name| quoted(name))).join(", ");
        source.append(&format!("__asm__({});", quoted(&beside_texts(&format!(".4byte {names}")))));
        notes.has_assembly = true;
    }
    Ok(())
}

/// What makes a register variable start with the value that earlier assembly has left there.
pub fn initialiser(variable: &Variable) -> String {
    let copy = Variable { name: "__eshmem_value".into(), ..variable.clone() };
    let mut output = Operand::of(&copy);
    (output.is_input, output.is_output) = (false, true);
    let read = for_clang("", &[output], &[], true, false);
    format!("= __extension__ ({{ __typeof__({}) {1}; {read}; {1}; }})", variable.name, copy.name)
}

fn may_be_unused(source: &Source, statement: &Statement) -> bool {
    let head = source.declaration_before(statement.function);
    head.iter().any(|word| *word == "static" || word.contains("inline"))
}

/// Whether it is `jr %0` in a function that takes a label's address. The compiler must know of
/// such a jump, or it would keep no label there.
fn jumps_to_label(source: &Source, statement: &Statement, parts: &[Part]) -> bool {
    let takes_label = |index: usize| {
        matches!([0, 1, 2].map(|it| source.token(index + it)), ["=" | "(" | "," | "{", "&", "&"])
    };
    matches!(parts, [Part::Text(jump), Part::Operand { .. }, Part::Text(rest)]
        if jump.trim().eq_ignore_ascii_case("jr") && rest.trim().trim_matches(';').is_empty())
        && (statement.function..source.closing(statement.function)).any(takes_label)
}

fn parts(mut template: &str) -> Vec<Part<'_>> {
    let mut parts = Vec::new();
    while let Some((text, after)) = template.split_once('%') {
        let modifier = after.chars().next().filter(char::is_ascii_alphabetic);
        let rest = &after[usize::from(modifier.is_some())..];
        let digits = rest.len() - rest.trim_start_matches(|it: char| it.is_ascii_digit()).len();
        let named = rest.strip_prefix('[').and_then(|rest| rest.split_once(']'));
        let part;
        (part, template) = match named.or((digits > 0).then(|| rest.split_at(digits))) {
            Some((reference, rest)) => (Part::Operand { modifier, reference }, rest),
            // Labels belong to their statement, so any number is unique.
            None if let Some(rest) = after.strip_prefix('=') => (Part::Text("0"), rest),
            None => (Part::Text("%"), after.strip_prefix('%').unwrap_or(after)),
        };
        parts.extend([Part::Text(text), part]);
    }
    parts.push(Part::Text(template));
    parts
}

/// Gives the operands their registers, and returns the text with those in it.
fn fill(
    parts: &[Part],
    operands: &mut Vec<Operand>,
    statement: &Statement,
    clobbers: &[String],
) -> Result<String, String> {
    let (mut named, mut last_word) = (0, "");
    for part in parts {
        match *part {
            Part::Text(text) => {
                let words = text.split(|it: char| !it.is_alphanumeric() && !"_.".contains(it));
                for word in words.filter(|word| !word.is_empty()) {
                    named |= bits(word, if is_double(last_word) { 0b11 } else { 1 });
                    let takes_arguments = ["bl", "jalr", "trap"].contains(&&*word.to_lowercase());
                    named |= if takes_arguments { 0b1111 } else { 0 };
                    last_word = word;
                }
            }
            Part::Operand { modifier, reference } => {
                let index = operands::find(operands, reference)?;
                let operand = &mut operands[index];
                let is_pair = is_double(std::mem::take(&mut last_word)) || modifier == Some('H');
                if is_pair && operand.kind == Kind::Register && !operand.is_pinned {
                    operand.kind = Kind::Pair;
                }
            }
        }
    }
    // A register variable is also where the text names its register.
    for operand in statement.variables.iter().rev().map(Operand::of) {
        if operand.mask() & named != 0 && operands.iter().all(|it| it.mask() & operand.mask() == 0)
        {
            operands.push(operand);
        }
    }
    operands::assign(operands, clobbers.iter().fold(named, |mask, name| mask | bits(name, 1)))?;

    let spell = |part: &Part| {
        let (modifier, index) = match *part {
            Part::Text(text) => return Ok(text.to_owned()),
            Part::Operand { modifier, reference } => {
                (modifier, operands::find(operands, reference)?)
            }
        };
        let constants = operands[..index].iter().filter(|it| it.kind == Kind::Constant).count();
        Ok(match (operands[index].register, operands[index].kind) {
            (None, _) => format!("symbol{constants}"),
            (Some(register), Kind::Memory) => format!("[{register:?}]"),
            (Some(register), _) if modifier == Some('H') => format!("{:?}", register.next()),
            (Some(register), _) => format!("{register:?}"),
        })
    };
    parts.iter().map(spell).collect()
}

fn is_double(mnemonic: &str) -> bool {
    matches!(mnemonic.to_ascii_lowercase().split('.').next(), Some("ldrd" | "strd"))
}

/// `pattern`, moved up to the register that `name` names.
fn bits(name: &str, pattern: u64) -> u64 {
    Register::from_name(name.trim_start_matches('%')).map_or(0, |it| pattern << it.number())
}

/// What the compiler must know of a text.
#[derive(Default)]
struct Survey {
    writes: u64,
    /// Whether it may touch memory, or let other code do so.
    uses_memory: bool,
    /// The symbols that it names and does not define.
    outside: Vec<String>,
}

impl Survey {
    /// The text has so many `constants` among its operands.
    fn of(text: &str, constants: usize) -> Result<Self, AssemblyError> {
        let values = String::from_iter((0..constants).map(|index| format!("symbol{index} = 0\n")));
        let program = Program::parse(&(values + text))?;
        let outside = program.outside_symbols();
        program.assemble(0, |name| (!name.contains(' ')).then_some(0))?;
        let mut survey = Self { outside, ..Self::default() };
        for statement in &program.statements {
            if let Item::Instruction { instruction, .. } = statement.item {
                survey.writes |= instruction.writes().0;
                let only_computes =
                    matches!(instruction.issue_class(), IssueClass::Integer | IssueClass::Fpu);
                survey.uses_memory |= !only_computes;
            }
        }
        Ok(survey)
    }
}

/// The statement that takes the old one's place.
fn for_clang(
    text: &str,
    operands: &[Operand],
    outside: &[String],
    is_volatile: bool,
    uses_memory: bool,
) -> String {
    let (mut setup, mut finish) = (String::new(), String::new());
    let (mut inputs, mut outputs, mut addresses) = (Vec::new(), Vec::new(), Vec::new());
    let (mut before, mut after) = (String::new(), String::new());
    for (index, operand) in operands.iter().enumerate() {
        let Operand { expression, kind, is_input, is_output, .. } = operand;
        let Some(register) = operand.register else {
            inputs.push(format!("[c{index}] \"i\" ({expression})"));
            addresses.push(format!("%[c{index}]"));
            continue;
        };
        let (words, is_input, is_output) = match kind {
            Kind::Memory => (vec![format!("&({expression})")], true, false),
            Kind::Pair => {
                let (pair, value) =
                    (format!("__eshmem_{index}"), if *is_input { expression } else { "0" });
                setup += &format!(
                    "union {{ __typeof__({expression}) whole; unsigned words[2]; }} {pair} = {{ ({value}) }};"
                );
                finish.extend(is_output.then(|| format!("; ({expression}) = {pair}.whole")));
                (
                    vec![format!("{pair}.words[0]"), format!("{pair}.words[1]")],
                    *is_input,
                    *is_output,
                )
            }
            _ => (vec![expression.clone()], *is_input, *is_output),
        };
        for (word, number) in words.iter().zip(register.number()..) {
            let name = format!("[o{index}_{number}]");
            let instruction = |form: Form, rd: &str, rs1: &str| {
                format!(".insn i {OPCODE}, {}, {rd}, {rs1}, {number}\n", form as u32)
            };
            before.extend(is_input.then(|| instruction(Form::Input, "x0", &format!("%{name}"))));
            after.extend(is_output.then(|| instruction(Form::Output, &format!("%{name}"), "x0")));
            match (is_input, is_output) {
                (true, true) => outputs.push(format!("{name} \"+r\" ({word})")),
                (false, _) => outputs.push(format!("{name} \"=r\" ({word})")),
                (_, false) => inputs.push(format!("{name} \"r\" ({word})")),
            }
        }
    }
    let names =
        outside.iter().zip(addresses.len()..).map(|(name, at)| format!("{name} = symbol{at}\n"));
    let text = String::from_iter(names) + text;
    addresses.extend(outside.iter().map(|name| quoted(name)));
    let statement = format!(
        "__asm__ {} ({} : {} : {} : {})",
        if is_volatile || outputs.is_empty() { "__volatile__" } else { "" },
        quoted(&(before + &carrier(Form::Piece, &text, &addresses) + &after)),
        outputs.join(", "),
        inputs.join(", "),
        if uses_memory { "\"memory\"" } else { "" },
    );
    if setup.is_empty() {
        statement
    } else {
        format!("do {{ {setup} {statement} {finish}; }} while (0)")
    }
}
