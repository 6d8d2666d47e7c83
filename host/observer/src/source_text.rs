//! The text of a program's source lines, where their files can still be found.

use std::collections::HashMap;
use std::fs;

/// A larger file is generated data, and not worth quoting.
const MOST_FILE_BYTES: u64 = 16 << 20;
const LONGEST_LINE: usize = 100;

/// Reads each file once.
#[derive(Default)]
pub struct SourceText(HashMap<String, Vec<String>>);

impl SourceText {
    /// The start of a line, counted from 1, without its indentation. It is empty if there is none.
    pub fn line(&mut self, file: &str, line: u32) -> String {
        let lines = self.0.entry(file.to_owned()).or_insert_with(|| read(file).unwrap_or_default());
        let text = line.checked_sub(1).and_then(|index| lines.get(index as usize));
        printable(text.map_or("", |text| text.trim())).chars().take(LONGEST_LINE).collect()
    }
}

fn read(file: &str) -> Option<Vec<String>> {
    // To open a pipe would be to wait for its writer.
    fs::metadata(file).ok().filter(|it| it.is_file() && it.len() <= MOST_FILE_BYTES)?;
    let bytes = fs::read(file).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    Some(text.trim_start_matches('\u{feff}').lines().map(str::to_owned).collect())
}

/// With a space for each character that would break a line or steer a terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
