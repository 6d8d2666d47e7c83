//! Lays structs and arrays out as Epiphany GCC does, which aligns more than RV32's ABI.
//!
//! | What | Its alignment |
//! |---|---|
//! | A struct or union whose members span more than 4 bytes | 8 |
//! | One whose members span exactly 4 | 4 |
//! | An array member whose elements are aligned to 4 | 8 |
//! | A static array of bytes, or of 4-byte integers or pointers | 8 |
//!
//! `packed` exempts a struct, and `#pragma pack` caps the first three. Only clang knows how far the
//! members span, so a probe of the source, with a mark at the end of each struct, asks it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use anyhow::Result;

use super::tokens::Source;

/// What has clang print each struct's layout.
pub const PROBE_FLAGS: [&str; 5] =
    ["-fsyntax-only", "-w", "-ferror-limit=0", "-Xclang", "-fdump-record-layouts-complete"];

/// The probe's names, each followed by the token that opens the struct.
const END_MARK: &str = "__eshmem_end_";
const CAP_MARK: &str = "__eshmem_cap_";

/// Words that may stand before a declaration's type, and are no part of it.
const NOT_OF_THE_TYPE: [&str; 10] = [
    "__extension__",
    "static",
    "extern",
    "mutable",
    "constexpr",
    "inline",
    "public",
    "private",
    "protected",
    ":",
];

/// What the probe tells of one struct.
#[derive(Clone, Copy, Default)]
struct Extent {
    /// The bytes up to the end of its last member. There is none if that is a flexible array.
    span: Option<u32>,
    /// The most that `#pragma pack` lets a member be aligned to.
    cap: u32,
}

impl Extent {
    fn alignment(self) -> u32 {
        let wanted = match self.span {
            Some(..4) => 1,
            Some(4) => 4,
            _ => 8,
        };
        wanted.min(self.cap).max(1)
    }
}

/// `probe` compiles a text with [`PROBE_FLAGS`], and returns what clang printed. It is called only
/// if the source defines a struct.
pub fn rewrite(source: &mut Source, probe: impl FnOnce(&[u8]) -> Result<String>) -> Result<()> {
    let bodies = Vec::from_iter((0..source.count()).filter_map(|index| body_after(source, index)));
    let extents =
        if bodies.is_empty() { BTreeMap::new() } else { read(&probe(&marked(source, &bodies))?) };
    let arrays = Arrays { typedefs: array_typedefs(source), extents: &extents };

    let mut alignments = arrays.of_statics(source);
    for body in &bodies {
        // A template has a layout only once it is used, and keeps RV32's.
        let Some(extent) = extents.get(&body.start) else { continue };
        alignments.extend(arrays.of_members(source, body.start + 1..body.end));
        alignments.push((body.end + 1, extent.alignment().to_string()));
    }
    for (before, bytes) in alignments.into_iter().filter(|(_, bytes)| bytes != "1") {
        source.replace(before..before, &format!("__attribute__((__aligned__({bytes})))"));
    }
    Ok(())
}

/// The index after any attributes that start at `index`.
fn past_attributes(source: &Source, mut index: usize) -> usize {
    while source.token(index).starts_with("__attribute") {
        index = source.closing(index + 1) + 1;
    }
    index
}

fn is_name(token: &str) -> bool {
    token.starts_with(|first: char| first.is_alphabetic() || first == '_')
}

/// The two braces of the struct whose definition starts at `keyword`, unless it is packed.
fn body_after(source: &Source, keyword: usize) -> Option<Range<usize>> {
    let is_record = matches!(source.token(keyword), "struct" | "union" | "class");
    if !is_record || source.token(keyword.wrapping_sub(1)) == "enum" {
        return None;
    }
    let tag = past_attributes(source, keyword + 1);
    let open = tag + usize::from(is_name(source.token(tag)));
    let close = (source.token(open) == "{").then(|| source.closing(open))?;
    let mut attributes = (keyword..tag).chain(close..past_attributes(source, close + 1));
    let is_packed = attributes.any(|index| source.token(index).trim_matches('_') == "packed");
    (!is_packed && close < source.count()).then_some(open..close)
}

/// The text with marks in each struct that change none of its layout.
fn marked(source: &Source, bodies: &[Range<usize>]) -> Vec<u8> {
    let mut probe = source.clone();
    for &Range { start, end } in bodies {
        let is_flexible = [end - 3, end - 2].map(|index| source.token(index)) == ["[", "]"];
        let end_mark =
            if is_flexible { String::new() } else { format!("char {END_MARK}{start}[0];") };
        probe.replace(end..end, &format!("; struct {CAP_MARK}{start} {{ double d; }}; {end_mark}"));
    }
    probe.to_bytes()
}

/// Reads clang's layouts. Each has lines of `offset | member`, and last `| [sizeof=8, align=8]`.
fn read(dump: &str) -> BTreeMap<usize, Extent> {
    let number_after = |text: &str, mark: &str| {
        let digits = text.split_once(mark)?.1.split(|it: char| !it.is_ascii_digit()).next()?;
        digits.parse::<u32>().ok()
    };
    let mut extents = BTreeMap::<usize, Extent>::new();
    for layout in dump.split("*** Dumping AST Record Layout") {
        let mut lines = layout.lines().filter_map(|line| line.split_once('|'));
        let Some((_, heading)) = lines.next() else { continue };
        if let Some(open) = number_after(heading, CAP_MARK) {
            extents.entry(open as usize).or_default().cap =
                number_after(layout, " align=").unwrap_or(1);
        }
        // The members of members are indented further.
        for (offset, member) in lines.filter(|(_, member)| !member.starts_with("    ")) {
            let Some(open) = number_after(member, END_MARK) else { continue };
            let is_union = heading.starts_with(" union");
            let span = if is_union {
                number_after(layout, "[sizeof=")
            } else {
                offset.trim().parse().ok()
            };
            extents.entry(open as usize).or_default().span = span;
        }
    }
    extents
}

/// The names that typedefs give to arrays.
fn array_typedefs(source: &Source) -> BTreeSet<String> {
    let starts = (0..source.count()).filter(|&index| source.token(index) == "typedef");
    let declared = starts.flat_map(|start| declarators(source, statement(source, start + 1)));
    declared.filter(|it| it.dimensions > 0).map(|it| source.token(it.name).into()).collect()
}

/// The indices in `tokens` that lie in no brackets, with those that open brackets.
fn outermost(source: &Source, tokens: Range<usize>) -> impl Iterator<Item = usize> {
    let indices =
        std::iter::successors(Some(tokens.start), |&index| Some(source.closing(index) + 1));
    indices.take_while(move |&index| index < tokens.end)
}

/// The declaration at `start`, up to its semicolon, or to the end of a function's body.
fn statement(source: &Source, start: usize) -> Range<usize> {
    let mut has_parameters = false;
    for index in outermost(source, start..source.count()) {
        match source.token(index) {
            ";" | "}" => return start..index,
            "{" if has_parameters => return start..source.closing(index),
            "(" => {
                has_parameters |= !source.token(index.wrapping_sub(1)).starts_with("__attribute")
            }
            "=" => has_parameters = false,
            _ => {}
        }
    }
    start..source.count()
}

/// One name that a declaration declares.
struct Declarator {
    name: usize,
    /// The index after its last bracket.
    end: usize,
    dimensions: usize,
    /// The type before all names, unless it is a pointer or an array of them.
    base: Option<Range<usize>>,
}

/// Those of the plain forms `int a, *b[2][3] = ...` and `void (*c[4])(void)`.
fn declarators(source: &Source, tokens: Range<usize>) -> Vec<Declarator> {
    let mut start = past_attributes(source, tokens.start);
    while NOT_OF_THE_TYPE.contains(&source.token(start)) {
        start = past_attributes(source, start + 1);
    }
    let (mut found, mut base_end) = (Vec::new(), None);
    for part in source.split(start.min(tokens.end)..tokens.end, ",") {
        let (mut name, mut end, mut dimensions, mut star) = (None, part.start, 0, None);
        let mut skipped_until = 0;
        for index in outermost(source, part.clone()) {
            match source.token(index) {
                _ if index < skipped_until => continue,
                "=" => break,
                "*" => star = star.or(Some(index)),
                "[" => dimensions += 1,
                "{" => {}
                "(" if source.token(index + 1) == "*" && source.token(index + 3) == "[" => {
                    let equals =
                        outermost(source, part.clone()).find(|&it| source.token(it) == "=");
                    (name, dimensions, star) = (Some(index + 2), 1, star.or(Some(index)));
                    end = equals.unwrap_or(part.end);
                    break;
                }
                word if word.starts_with("__attribute") => {
                    skipped_until = past_attributes(source, index);
                    continue;
                }
                word if is_name(word) && word != "operator" && dimensions == 0 => {
                    name = Some(index)
                }
                // A function, a bit-field, a template or an expression.
                _ => return found,
            }
            end = source.closing(index) + 1;
        }
        let Some(name) = name else { break };
        let base = start..*base_end.get_or_insert(star.unwrap_or(name));
        if base.is_empty() {
            break;
        }
        found.push(Declarator { name, end, dimensions, base: star.is_none().then_some(base) });
    }
    found
}

/// A declaration's type, as `sizeof` takes it.
fn type_text(source: &Source, base: Range<usize>) -> String {
    let words = outermost(source, base).map(|index| source.token(index));
    let is_type = |word: &&str| {
        is_name(word) && !word.starts_with("__attribute") && !NOT_OF_THE_TYPE.contains(word)
    };
    Vec::from_iter(words.filter(is_type)).join(" ")
}

/// Finds the arrays to align. Each answer is the token that follows one, and an expression.
struct Arrays<'a> {
    typedefs: BTreeSet<String>,
    extents: &'a BTreeMap<usize, Extent>,
}

impl Arrays<'_> {
    fn of_members(&self, source: &Source, members: Range<usize>) -> Vec<(usize, String)> {
        let (mut start, mut found) = (members.start, Vec::new());
        while start < members.end {
            let tokens = statement(source, start);
            start = tokens.end + 1;
            if tokens.clone().any(|it| matches!(source.token(it), "static" | "typedef" | "using")) {
                continue;
            }
            for Declarator { end, dimensions, base, .. } in declarators(source, tokens) {
                let mut words = base.clone().into_iter().flat_map(|base| outermost(source, base));
                if dimensions == 0 && !words.any(|it| self.typedefs.contains(source.token(it))) {
                    continue;
                }
                let bytes = match base {
                    None => "8".into(),
                    Some(base) => match base.clone().find(|&it| source.token(it) == "{") {
                        None => format!("__alignof__({}) == 4 ? 8 : 1", type_text(source, base)),
                        // The type is defined on the spot, and cannot be spelt twice.
                        Some(_) if source.token(base.start) == "enum" => "8".into(),
                        Some(open) => {
                            let extent = self.extents.get(&open);
                            if extent.is_some_and(|it| it.alignment() == 4) { "8" } else { "1" }
                                .into()
                        }
                    },
                };
                found.push((end, bytes));
            }
        }
        found
    }

    fn of_statics(&self, source: &Source) -> Vec<(usize, String)> {
        let is_static = |&index: &usize| source.token(index) == "static";
        let mut starts = BTreeSet::from_iter((0..source.count()).filter(is_static));
        let after = |&start: &usize| Some(statement(source, start).end + 1);
        starts.extend(std::iter::successors(Some(0), after).take_while(|&it| it < source.count()));
        let statements = starts.into_iter().map(|start| statement(source, start));
        let defines = |tokens: &Range<usize>| {
            let mut words = outermost(source, tokens.clone()).map(|index| source.token(index));
            !words.any(|word| matches!(word, "typedef" | "using" | "extern" | "namespace"))
        };
        let declared = statements.filter(defines).flat_map(|tokens| declarators(source, tokens));
        let alignment = |Declarator { end, base, .. }: Declarator| {
            let Some(base) = base else { return Some((end, "8".into())) };
            base.clone().all(|index| source.token(index) != "{").then(|| {
                // 8 is the class of floats.
                let base = type_text(source, base);
                let is_word =
                    format!("sizeof({base}) == 4 && __builtin_classify_type(*({base} *)1) != 8");
                (end, format!("sizeof({base}) == 1 || ({is_word}) ? 8 : __alignof__({base})"))
            })
        };
        declared.filter(|it| it.dimensions == 1).filter_map(alignment).collect()
    }
}
