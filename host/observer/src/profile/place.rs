//! Which of the program's lines and functions an instruction counts towards.

use eshmem_host::{Author, Backtrace, Frame};

use crate::role::traced_call;
use crate::source_text::printable;
use crate::timeline::{OUTSIDE_MAIN, own_function, shorten};

/// A line of the program's own, or a call into other code that one makes.
#[derive(Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    /// Empty for code that has no lines.
    pub file: String,
    pub line: u32,
    pub function: String,
    pub callee: Option<String>,
}

impl Place {
    pub fn outside() -> Self {
        Self { function: OUTSIDE_MAIN.into(), ..Self::default() }
    }

    /// `inlined` is the part of `backtrace` that lies in the instruction's own machine function.
    pub fn of(backtrace: &Backtrace, inlined: &Backtrace) -> Self {
        let name = |frame: &Frame| shorten(frame.short_name());
        let Some(own) = backtrace.own_frame() else {
            let symbol = backtrace.0.iter().find(|frame| frame.author == Author::Program);
            return symbol
                .map_or_else(Self::outside, |it| Self { function: name(it), ..Self::default() });
        };
        // Iterators and the like melt into the line that uses them, unless they stay calls.
        let called = backtrace.0.iter().take_while(|&frame| frame != own).last();
        let callee = traced_call(backtrace).or(called.filter(|_| inlined.own_frame().is_none()));
        Self {
            file: own.file.clone(),
            line: own.line,
            function: name(own_function(backtrace).unwrap_or(own)),
            callee: callee.map(name),
        }
    }

    /// What all the lines of one function, or all the calls of one, have in common.
    pub fn whole_function(&self) -> Self {
        match &self.callee {
            Some(callee) => Self { function: callee.clone(), ..Self::default() },
            None => Self { line: 0, ..self.clone() },
        }
    }

    /// What all the instances of a generic function's line have in common.
    pub fn whole_line(&self) -> Self {
        if self.file.is_empty() {
            self.clone()
        } else {
            Self { function: String::new(), ..self.clone() }
        }
    }

    /// Such as `main.c:12`, `main.c:12 in printf` or `main (main.c)`.
    pub fn name(&self) -> String {
        let Self { file, line, function, callee } = self;
        let file = shorten(file.rsplit('/').next().unwrap_or_default());
        let place = match (line, function.as_str()) {
            _ if file.is_empty() => function.clone(),
            (0, "") => file,
            (0, _) => format!("{function} ({file})"),
            _ => format!("{file}:{line}"),
        };
        printable(&callee.iter().fold(place, |place, callee| format!("{place} in {callee}")))
    }
}
