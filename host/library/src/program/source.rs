//! From addresses in the code to lines of source.

use std::fmt;
use std::path::Path;

use eshmem_contract::memory::BANK_SIZE;
use eshmem_isa::{Instruction, Width};
use eshmem_source_map::{Location, SourceMap};

use super::Program;

/// The folders of eshmem's own device code, within its source.
const RUNTIME_FOLDERS: [&str; 4] = ["src/", "c/", "libc/", "mpi/"];
/// What the paths of Rust's own crates contain.
const STANDARD_FOLDERS: [&str; 3] = ["library/core/", "library/alloc/", "library/compiler-"];
/// The runtime's function that calls the program's `main`.
const ENTRY: &str = "__eshmem_main";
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
}

/// Whose code a [`Frame`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Author {
    /// The program's own.
    Program,
    /// eshmem's.
    Runtime,
    /// That of Rust's `core` or `alloc`.
    Standard,
}

impl Frame {
    /// The function's name without its path and its type arguments.
    pub fn short_name(&self) -> &str {
        let mut depth = 0;
        let mut bare = self.function.split_inclusive(['<', '>']).filter(|part| {
            let was_outside = depth == 0;
            depth += i32::from(part.ends_with('<'));
            depth -= i32::from(part.ends_with('>') && !part.ends_with("->"));
            was_outside
        });
        let last = |part| {
            str::rsplit(part, "::")
                .map(|name| name.trim_end_matches('<'))
                .find(|name| !name.is_empty())
        };
        bare.by_ref().filter_map(last).last().unwrap_or(&self.function)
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

    /// The program's own frames, and the calls that they made into other code.
    pub fn outline(&self) -> impl Iterator<Item = &Frame> {
        let is_own =
            |index: usize| self.0.get(index).is_some_and(|it| it.author == Author::Program);
        let is_shown = move |&index: &usize| is_own(index) || is_own(index + 1);
        (0..self.0.len()).filter(is_shown).map(|index| &self.0[index])
    }
}

/// A source map, with the folder in which eshmem's own source lay when the program was built.
pub(crate) struct Source {
    map: SourceMap,
    runtime_root: Option<String>,
}

impl Source {
    pub fn new(map: SourceMap) -> Self {
        let starts = map.functions.iter().filter(|it| it.name.starts_with("eshmem::start::"));
        let runtime_root = (starts.flat_map(|it| {
            (it.address..it.address.saturating_add(it.size.min(BANK_SIZE))).step_by(2)
        }))
        .find_map(|pc| map.locations(pc).last()?.file.strip_suffix("src/start.rs"))
        .map(str::to_owned);
        Self { map, runtime_root }
    }

    /// An instruction that the compiler has merged or moved has no line, and often another
    /// function's file. The nearest line before it in the same function then stands in.
    fn stand_in(&self, pc: u32, location: Location) -> Option<Location<'_>> {
        let start = self.map.function_at(pc).filter(|_| location.line == 0)?.address;
        let before = (start.max(pc.saturating_sub(LOOK_BACK_BYTES))..pc).step_by(2).rev();
        before
            .flat_map(|pc| self.map.locations(pc))
            .find(|it| it.function == location.function && it.line != 0)
    }

    /// Whose a file is, and its name as messages give it.
    fn classify(&self, file: &str) -> (Author, String) {
        let in_root = self.runtime_root.as_ref().and_then(|root| file.strip_prefix(root));
        if let Some(start) = STANDARD_FOLDERS.iter().find_map(|folder| file.find(folder)) {
            (Author::Standard, file[start..].to_owned())
        } else if let Some(file) = in_root.map(|file| file.trim_start_matches("./"))
            && RUNTIME_FOLDERS.iter().any(|folder| file.starts_with(folder))
        {
            (Author::Runtime, format!("eshmem/{file}"))
        } else {
            let here = std::env::current_dir().unwrap_or_default();
            let file = Path::new(file);
            (Author::Program, file.strip_prefix(here).unwrap_or(file).display().to_string())
        }
    }
}

impl Program {
    /// Its source lines and the bound of its stack. Only programs built by eshmem have them.
    pub fn source_map(&self) -> Option<&SourceMap> {
        self.image.source.as_ref().map(|source| &source.map)
    }

    /// The frames of an instruction and of the calls that led to it, given innermost first.
    pub fn backtrace(&self, addresses: impl IntoIterator<Item = u32>) -> Backtrace {
        let mut inner = None;
        let frames = addresses.into_iter().flat_map(|pc| {
            let vanished = inner.replace(pc).map(|inner| self.tail_callers(pc, inner));
            vanished.into_iter().flatten().chain(self.frames(pc))
        });
        Backtrace(frames.take_while(|frame| frame.function != ENTRY).collect())
    }

    /// The instructions from `pc` on, in the order in which they lie.
    #[doc(hidden)]
    pub fn instructions(&self, pc: u32) -> impl Iterator<Item = Instruction> {
        self.placed_instructions(pc).map(|(_, instruction)| instruction)
    }

    pub(super) fn placed_instructions(
        &self,
        mut pc: u32,
    ) -> impl Iterator<Item = (u32, Instruction)> {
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
        let with_lines = self.image.source.iter().flat_map(|source| {
            source.map.locations(pc).map(|location| {
                let earlier = source.stand_in(pc, location);
                let Location { function, file, line } = earlier.unwrap_or(location);
                let (author, file) = source.classify(file);
                Frame {
                    function: function.into(),
                    file,
                    line,
                    author,
                    is_approximate: earlier.is_some(),
                }
            })
        });
        let mut frames: Vec<_> = with_lines.collect();
        if frames.is_empty() {
            let function = self.locate(pc).symbol.unwrap_or_else(|| format!("PC {pc:#06x}"));
            frames.push(Frame {
                function,
                file: String::new(),
                line: 0,
                author: Author::Program,
                is_approximate: false,
            });
        }
        for frame in frames.iter_mut().filter(|frame| frame.file.is_empty()) {
            if is_runtime_name(&frame.function) {
                frame.author = Author::Runtime;
            }
        }
        frames
    }
}

pub(super) fn is_runtime_name(name: &str) -> bool {
    let name = name.trim_start_matches('<');
    ["eshmem::", "eshmem_c::", "eshmem_libc::", "eshmem_mpi::", "__eshmem_"]
        .iter()
        .any(|start| name.starts_with(start))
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
            let frame = Frame {
                function: function.into(),
                file: String::new(),
                line: 0,
                author: Author::Program,
                is_approximate: false,
            };
            assert_eq!(frame.short_name(), short);
        }
    }
}
