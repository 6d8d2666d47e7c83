//! Which statement comes next: macros, repetition, conditions and included files.

use std::collections::HashMap;
use std::rc::Rc;

use super::scanner::{self, Line, Scanner, is_letter};
use super::source::Source;
use super::{Problem, within};

/// The most statements that a text may expand to.
pub(super) const MAX_STATEMENTS: usize = 1 << 20;
/// The most bytes in all that macros and `.irp` expand to.
const MAX_EXPANSION: usize = 64 << 20;
/// How deep macros, repetitions and included files may nest.
const MAX_DEPTH: usize = 256;

const REPETITIONS: [&str; 3] = [".rept", ".irp", ".irpc"];

#[derive(Default)]
pub(super) struct Input {
    frames: Vec<Frame>,
    conditions: Vec<Condition>,
    /// By their names in lower case.
    macros: HashMap<String, Rc<Macro>>,
    calls: usize,
    expanded_bytes: usize,
}

/// Statements that are being read.
struct Frame {
    lines: Vec<Line>,
    next: usize,
    /// The passes to go, this one included.
    passes: i64,
    /// For a macro's body, how many conditions were open at the call.
    conditions_at_call: Option<usize>,
}

/// An open `.if`.
struct Condition {
    opening: Line,
    is_active: bool,
    /// Whether no later branch may be taken.
    is_decided: bool,
}

struct Macro {
    parameters: Vec<Parameter>,
    body: Vec<Line>,
}

struct Parameter {
    name: String,
    default: String,
    is_required: bool,
    takes_rest: bool,
}

impl Input {
    pub fn push(&mut self, lines: Vec<Line>, passes: i64) -> Result<(), Problem> {
        if self.frames.len() == MAX_DEPTH {
            return Err(Problem::TooBig { limit: MAX_DEPTH, of: "nested macros and files" });
        }
        let lines = if passes == 0 { Vec::new() } else { lines };
        self.frames.push(Frame { lines, next: 0, passes, conditions_at_call: None });
        Ok(())
    }

    pub fn next(&mut self) -> Option<Line> {
        loop {
            let frame = self.frames.last_mut()?;
            if frame.next == frame.lines.len() && frame.passes > 1 {
                (frame.next, frame.passes) = (0, frame.passes - 1);
            }
            match frame.lines.get(frame.next) {
                Some(line) => {
                    frame.next += 1;
                    return Some(line.clone());
                }
                None => self.frames.pop(),
            };
        }
    }

    pub fn is_skipping(&self) -> bool {
        self.conditions.last().is_some_and(|condition| !condition.is_active)
    }

    /// The `.if` that has no `.endif`.
    pub fn open_condition(&self) -> Option<&Line> {
        self.conditions.last().map(|condition| &condition.opening)
    }

    /// Takes the statements up to the `closer` that matches the block just opened.
    fn body(
        &mut self,
        openers: &[&'static str],
        closer: &'static str,
    ) -> Result<Vec<Line>, Problem> {
        let frame = self.frames.last_mut().expect("the opening statement came from one");
        let mut depth = 1;
        for (index, line) in frame.lines.iter().enumerate().skip(frame.next) {
            let mut scanner = Scanner::new(&line.text);
            while scanner.word_before(":").is_some() {}
            let labels = &line.text[..line.text.trim_end().len() - scanner.rest().len()];
            let word = scanner.word().unwrap_or_default().to_ascii_lowercase();
            depth += i32::from(openers.contains(&&*word)) - i32::from(word == closer);
            if depth == 0 {
                let mut body = frame.lines[frame.next..index].to_vec();
                body.extend(
                    (!labels.is_empty()).then(|| Line { text: labels.into(), ..line.clone() }),
                );
                frame.next = index + 1;
                return Ok(body);
            }
        }
        Err(Problem::Unpaired(openers[0], closer))
    }

    /// `body`, with each `\name` replaced by its value.
    fn expand(&mut self, body: &[Line], values: &[(&str, &str)]) -> Result<Vec<Line>, Problem> {
        let (calls, mut lines) = (self.calls.to_string(), Vec::new());
        for line in body {
            let mut pieces = line.text.split('\\');
            let mut text = pieces.next().unwrap_or_default().to_owned();
            for piece in pieces {
                let after_name = piece.trim_start_matches(is_letter);
                let name = &piece[..piece.len() - after_name.len()];
                let (value, rest) = match values.iter().find(|(known, _)| *known == name) {
                    Some(&(_, value)) => (value, after_name),
                    None if let Some(rest) = piece.strip_prefix("()") => ("", rest),
                    None if let Some(rest) = piece.strip_prefix('@') => (&*calls, rest),
                    None => ("\\", piece),
                };
                text.extend([value, rest]);
                self.expanded_bytes += value.len() + rest.len();
                if self.expanded_bytes > MAX_EXPANSION {
                    return Err(Problem::TooBig { limit: MAX_EXPANSION, of: "bytes of macros" });
                }
            }
            lines.push(Line { text, place: line.place.clone() });
        }
        Ok(lines)
    }

    fn define(&mut self, mut scanner: Scanner) -> Result<(), Problem> {
        let name = scanner.word().ok_or_else(|| scanner.expected("a name"))?;
        scanner.eat(",");
        let parameter = |text: String| {
            let (head, default) = text.split_once('=').unwrap_or((&text, ""));
            let (name, kind) = head.split_once(':').unwrap_or((head, ""));
            let (is_required, takes_rest) = (kind.trim() == "req", kind.trim() == "vararg");
            Parameter {
                name: name.trim().into(),
                default: unquoted(default).into(),
                is_required,
                takes_rest,
            }
        };
        let parameters = arguments(scanner.rest()).into_iter().map(parameter).collect();
        let definition = Macro { parameters, body: self.body(&[".macro"], ".endm")? };
        match self.macros.insert(name.to_ascii_lowercase(), definition.into()) {
            Some(_) => Err(Problem::Redefined(name.into())),
            None => Ok(()),
        }
    }

    fn call(&mut self, definition: &Macro, scanner: Scanner) -> Result<(), Problem> {
        let parameters = &definition.parameters;
        let (given, mut values) =
            (arguments(scanner.rest()), vec![String::new(); parameters.len()]);
        for (position, argument) in given.iter().enumerate() {
            let by_name = argument.split_once('=').and_then(|(name, value)| {
                Some((parameters.iter().position(|it| it.name == name.trim())?, value))
            });
            let (index, value) = by_name.unwrap_or((position, argument));
            let too_many = || Scanner::new(argument).expected("no more arguments");
            if parameters.get(index).ok_or_else(too_many)?.takes_rest && by_name.is_none() {
                values[index] = given[position..].join(",");
                break;
            }
            values[index] = unquoted(value).into();
        }
        let mut named = Vec::new();
        for (Parameter { name, default, is_required, .. }, value) in parameters.iter().zip(&values)
        {
            if *is_required && value.is_empty() {
                return Err(Scanner::new("").expected(&format!("a value for `{name}`")));
            }
            named.push((&**name, if value.is_empty() { &**default } else { &**value }));
        }
        let lines = self.expand(&definition.body, &named)?;
        self.calls += 1;
        self.push(lines, 1)?;
        self.frames.last_mut().expect("it is there").conditions_at_call =
            Some(self.conditions.len());
        Ok(())
    }

    /// `.irp` and `.irpc`.
    fn repeat_for_each(&mut self, mut scanner: Scanner, by_letter: bool) -> Result<(), Problem> {
        let name = scanner.word().ok_or_else(|| scanner.expected("a name"))?;
        scanner.eat(",");
        let mut values = match by_letter {
            true => unquoted(scanner.rest()).chars().map(String::from).collect(),
            false => arguments(scanner.rest()),
        };
        values.resize(values.len().max(1), String::new());
        let (body, mut lines) = (self.body(&REPETITIONS, ".endr")?, Vec::new());
        within("count", (body.len() * values.len()) as i64, 0, MAX_STATEMENTS as i64)?;
        for value in &values {
            lines.extend(self.expand(&body, &[(name, unquoted(value))])?);
        }
        self.push(lines, 1)
    }
}

impl Source<'_> {
    /// Follows `.if` and its kin, and returns whether `word` is one of them.
    pub fn condition(
        &mut self,
        word: &str,
        scanner: Scanner,
        line: &Line,
    ) -> Result<bool, Problem> {
        if word.starts_with(".if") {
            let is_skipped = self.input.is_skipping();
            let is_active = !is_skipped && self.holds(word, scanner)?;
            let is_decided = is_active || is_skipped;
            self.input.conditions.push(Condition { opening: line.clone(), is_active, is_decided });
        } else if matches!(word, ".else" | ".elseif" | ".endif") {
            let mut open = self.input.conditions.pop().ok_or(Problem::Unpaired(".if", ".endif"))?;
            open.is_active =
                !open.is_decided && (word != ".elseif" || self.holds(".if", scanner)?);
            open.is_decided |= open.is_active;
            self.input.conditions.extend((word != ".endif").then_some(open));
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn holds(&mut self, test: &str, mut scanner: Scanner) -> Result<bool, Problem> {
        let text = scanner.rest();
        let are_same = || {
            let (left, right) =
                text.split_once(',').ok_or_else(|| Scanner::new(text).expected("two texts"))?;
            Ok(unquoted(left) == unquoted(right))
        };
        let compare: fn(i64) -> bool = match test {
            ".ifdef" => return Ok(self.is_defined(text)),
            ".ifndef" | ".ifnotdef" => return Ok(!self.is_defined(text)),
            ".ifb" => return Ok(text.is_empty()),
            ".ifnb" => return Ok(!text.is_empty()),
            ".ifc" | ".ifeqs" => return are_same(),
            ".ifnc" | ".ifnes" => return are_same().map(|same| !same),
            ".if" | ".ifne" => |value| value != 0,
            ".ifeq" => |value| value == 0,
            ".ifgt" => |value| value > 0,
            ".ifge" => |value| value >= 0,
            ".iflt" => |value| value < 0,
            ".ifle" => |value| value <= 0,
            _ => return Err(Problem::UnknownDirective(test.into())),
        };
        let value = self.constant(&mut scanner)?;
        scanner.expect_end().map(|()| compare(value))
    }

    /// Follows a statement that changes what is read next, and returns whether it is one.
    pub fn redirect(&mut self, word: &str, mut scanner: Scanner) -> Result<bool, Problem> {
        match word {
            ".rept" => {
                let passes =
                    within("count", self.constant(&mut scanner)?, 0, MAX_STATEMENTS as i64)?;
                let mut body = self.input.body(&REPETITIONS, ".endr")?;
                // Even an empty pass counts against the limit.
                body.push(Line { text: String::new(), place: self.place.clone() });
                self.input.push(body, passes)?;
            }
            ".irp" | ".irpc" => self.input.repeat_for_each(scanner, word == ".irpc")?,
            ".macro" => self.input.define(scanner)?,
            ".purgem" => drop(self.input.macros.remove(&scanner.rest().to_ascii_lowercase())),
            ".exitm" => {
                let mut frames = std::iter::from_fn(|| self.input.frames.pop());
                let open = frames.find_map(|frame| frame.conditions_at_call);
                self.input.conditions.truncate(open.ok_or(Problem::Unpaired(".macro", ".endm"))?);
            }
            ".endr" => return Err(Problem::Unpaired(".rept", ".endr")),
            ".endm" => return Err(Problem::Unpaired(".macro", ".endm")),
            ".end" => self.input.frames.clear(),
            ".include" => {
                let (name, bytes) = self.read_file(&mut scanner)?;
                self.input
                    .push(scanner::split(&String::from_utf8_lossy(&bytes), Some(&name)), 1)?;
            }
            ".error" | ".err" | ".abort" => {
                return Err(Problem::Asked(unquoted(scanner.rest()).into()));
            }
            _ => {
                let Some(definition) = self.input.macros.get(word).cloned() else {
                    return Ok(false);
                };
                self.input.call(&definition, scanner)?;
            }
        }
        Ok(true)
    }
}

/// Commas part them, and so does a space between two words that no bracket holds.
fn arguments(text: &str) -> Vec<String> {
    let mut arguments = vec![String::new(); usize::from(!text.is_empty())];
    let (mut depth, mut is_quoted) = (0, false);
    for letter in text.chars() {
        let last = arguments.last_mut().expect("the text is not empty");
        let starts_word = is_letter(letter) || "\"#".contains(letter);
        let follows_word = last.ends_with(char::is_whitespace)
            && last.trim_end().ends_with(|it| is_letter(it) || "\")]".contains(it));
        match letter {
            _ if is_quoted => last.push(letter),
            ',' => arguments.push(String::new()),
            _ if depth == 0 && starts_word && follows_word => arguments.push(letter.into()),
            _ => last.push(letter),
        }
        is_quoted ^= letter == '"';
        depth += i32::from("([".contains(letter)) - i32::from(")]".contains(letter));
    }
    arguments.iter().map(|argument| argument.trim().into()).collect()
}

fn unquoted(text: &str) -> &str {
    let text = text.trim();
    text.strip_prefix('"').and_then(|inside| inside.strip_suffix('"')).unwrap_or(text)
}
