//! The command's own words on standard error, in colour on a terminal only.

use std::io::Write;

use anstyle::{AnsiColor, Style};
use log::{Level, LevelFilter, Log, Metadata, Record};

struct Logger;

impl Log for Logger {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target().starts_with("eshmem")
    }

    fn log(&self, record: &Record) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let (label, style) = match record.level() {
            Level::Error => ("error", AnsiColor::Red.on_default().bold()),
            Level::Warn => ("warning", AnsiColor::Yellow.on_default().bold()),
            _ => ("eshmem", Style::new().dimmed()),
        };
        // If this fails, there is nowhere left to say so.
        let _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {}", record.args());
    }

    fn flush(&self) {}
}

/// Shows errors and warnings from now on.
pub fn start() {
    log::set_logger(&Logger).expect("this is the only logger");
    set_verbose(false);
}

pub fn set_verbose(is_verbose: bool) {
    log::set_max_level(if is_verbose { LevelFilter::Debug } else { LevelFilter::Warn });
}
