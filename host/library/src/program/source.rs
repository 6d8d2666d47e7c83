//! From addresses in the code to lines of source.

use std::fmt;
use std::path::Path;

use eshmem_contract::probe::Call;
use eshmem_contract::role::{MAIN_SYMBOL, Role, Roles};
use eshmem_isa::{Instruction, Width};
use eshmem_source_map::{Location, STANDARD_FOLDERS, SourceMap};

use super::Program;

const LOOK_BACK_BYTES: u32 = 256;

/// A line in a function, which may have been inlined into its caller.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Frame {
    /// The function's name.
    pub function: String,
    /// The file, or nothing if it is unknown. eshmem's own files start with `eshmem/`.
    pub file: String,
    /// The line from 1, or 0 if it is unknown.
    pub line: u32,
    /// Whose code it is.
    pub author: Author,
    /// Whether the line is only a near one, as when the compiler has merged several.
    pub is_approximate: bool,
    /// What the line is for, if it is eshmem's.
    #[doc(hidden)]
    pub roles: Roles,
}

/// Whose code a [`Frame`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Author {
    /// The program's own.
    Program,
    /// eshmem's.
    Runtime,
    /// That of Rust's `core` or `alloc`, or of C++'s library.
    Standard,
}

impl Frame {
    /// The function's name without its path and its type arguments.
    pub fn short_name(&self) -> &str {
        eshmem_source_map::short_name(&self.function)
    }

    /// Such as `main.c:12`.
    pub fn place(&self) -> String {
        if self.line == 0 { self.file.clone() } else { format!("{}:{}", self.file, self.line) }
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.short_name())?;
        let word = if self.is_approximate { "near" } else { "at" };
        if self.file.is_empty() { Ok(()) } else { write!(f, " {word} {}", self.place()) }
    }
}

/// The frames that led to an instruction, innermost first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Backtrace(pub Vec<Frame>);

impl Backtrace {
    fn own_index(&self) -> Option<usize> {
        self.0.iter().position(|frame| frame.author == Author::Program && !frame.file.is_empty())
    }

    /// The innermost line of the program's own.
    pub fn own_frame(&self) -> Option<&Frame> {
        self.own_index().map(|index| &self.0[index])
    }

    /// The function of eshmem's which that line called, if the instruction is inside one.
    pub fn library_call(&self) -> Option<&Frame> {
        self.0[..self.own_index()?].iter().rfind(|frame| frame.author == Author::Runtime)
    }

    /// The frames from the [`library_call`](Self::library_call) inwards, innermost first.
    pub fn library_frames(&self) -> impl DoubleEndedIterator<Item = &Frame> + Clone {
        let inner = &self.0[..self.own_index().unwrap_or(self.0.len())];
        inner.iter().filter(|frame| frame.author == Author::Runtime)
    }

    /// The roles of all its [`library_frames`](Self::library_frames).
    #[doc(hidden)]
    pub fn roles(&self) -> Roles {
        self.library_frames().map(|frame| frame.roles).collect()
    }

    /// The program's own frames, and the calls that they made into other code.
    pub fn outline(&self) -> impl Iterator<Item = &Frame> {
        let is_own =
            |index: usize| self.0.get(index).is_some_and(|it| it.author == Author::Program);
        let is_shown = move |&index: &usize| is_own(index) || is_own(index + 1);
        (0..self.0.len()).filter(is_shown).map(|index| &self.0[index])
    }
}

/// An instruction that the compiler has merged or moved has no line, and often another
/// function's file. The nearest line before it in the same function then stands in.
fn stand_in<'a>(map: &'a SourceMap, pc: u32, location: Location) -> Option<Location<'a>> {
    let start = map.function_at(pc).filter(|_| location.line == 0)?.address;
    let pc = map.instruction_of(pc);
    let before = (start.max(pc.saturating_sub(LOOK_BACK_BYTES))..pc).step_by(2).rev();
    before
        .flat_map(|pc| map.locations(pc))
        .find(|it| it.function == location.function && it.line != 0)
}

impl From<Location<'_>> for Frame {
    fn from(Location { function, file, line, roles }: Location) -> Self {
        let (author, file) = match STANDARD_FOLDERS.iter().find_map(|folder| file.find(folder)) {
            Some(start) => (Author::Standard, file[start..].to_owned()),
            None if roles.has(Role::Runtime) => (Author::Runtime, file.to_owned()),
            None => {
                let (here, file) = (std::env::current_dir().unwrap_or_default(), Path::new(file));
                (Author::Program, file.strip_prefix(here).unwrap_or(file).display().to_string())
            }
        };
        Self { function: function.into(), file, line, author, is_approximate: false, roles }
    }
}

impl Program {
    /// Its source lines and the bound of its stack. Only programs built by eshmem have them.
    pub fn source_map(&self) -> Option<&SourceMap> {
        self.image.source.as_ref()
    }

    /// The frames of an instruction and of the calls that led to it, given innermost first.
    pub fn backtrace(&self, addresses: impl IntoIterator<Item = u32>) -> Backtrace {
        let mut inner = None;
        let frames = addresses.into_iter().flat_map(|pc| {
            let vanished = inner.replace(pc).map(|inner| self.tail_callers(pc, inner));
            vanished.into_iter().flatten().chain(self.frames(pc))
        });
        Backtrace(frames.take_while(|frame| frame.function != MAIN_SYMBOL).collect())
    }

    /// What its probe number `id` tells with these values.
    #[doc(hidden)]
    pub fn call_at(&self, id: u32, values: &[u32]) -> Option<Call> {
        Call::new(self.source_map()?.told.probes.get(id as usize)?.call, values)
    }

    /// The instructions from `pc` on, in the order in which they lie.
    #[doc(hidden)]
    pub fn instructions(&self, pc: u32) -> impl Iterator<Item = Instruction> {
        self.placed_instructions(pc).map(|(_, instruction)| instruction)
    }

    /// The same, each with its address.
    #[doc(hidden)]
    pub fn placed_instructions(&self, mut pc: u32) -> impl Iterator<Item = (u32, Instruction)> {
        let section = self.sections().iter().find(|section| section.contains(pc));
        let code = section.and_then(|it| self.bytes_of(it).get((pc - it.address) as usize..));
        let mut halves =
            code.unwrap_or_default().as_chunks().0.iter().map(|&half| u16::from_le_bytes(half));
        std::iter::from_fn(move || {
            let low = halves.next()?;
            let (high, bytes) =
                if Width::of(low) == Width::Long { (halves.next()?, 4) } else { (0, 2) };
            let address = pc;
            pc = pc.wrapping_add(bytes);
            Some((address, Instruction::decode(u32::from(high) << 16 | u32::from(low))?))
        })
    }

    pub(super) fn frames(&self, pc: u32) -> Vec<Frame> {
        let with_lines = self.source_map().into_iter().flat_map(|map| {
            map.locations(pc).map(|location| match stand_in(map, pc, location) {
                Some(earlier) => Frame { is_approximate: true, ..earlier.into() },
                None => location.into(),
            })
        });
        let mut frames: Vec<Frame> = with_lines.collect();
        if frames.is_empty() {
            let function = &self.locate(pc).symbol.unwrap_or_else(|| format!("PC {pc:#06x}"));
            let roles = self.symbol_at(pc).map_or(Roles::NONE, |symbol| symbol.roles);
            frames.push(Location { function, file: "", line: 0, roles }.into());
        }
        frames
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_names_have_no_paths_or_type_arguments() {
        for (function, short) in [
            ("main", "main"),
            ("put<u32, core::cell::Cell<u8>>", "put"),
            ("<eshmem::team::Team>::reduce::<f32, fn(f32) -> f32>", "reduce"),
            ("<[T] as eshmem::wait::WaitSet<u8>>::test_all", "test_all"),
            ("<b>", "<b>"),
        ] {
            let frame = Frame::from(Location { function, file: "", line: 0, roles: Roles::NONE });
            assert_eq!(frame.short_name(), short);
        }
    }
}
