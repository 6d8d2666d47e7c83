//! The colons that part the programs of one job, as in `eshmem run a.rs : -n 15 b.rs`.

use std::ffi::OsString;
use std::path::Path;

use crate::build;

/// The words up to the first such colon of `run` or `build`, and those of each further program.
pub fn split(arguments: &[OsString]) -> (&[OsString], Vec<&[OsString]>) {
    let subcommand = arguments.iter().skip(1).find(|word| !is_option(word));
    let mut are_options = subcommand.is_some_and(|word| word == "run" || word == "build");
    let mut following = arguments.iter().skip(1);
    let mut parts = arguments.split(|word| {
        let next = following.next();
        are_options &= word != "--";
        are_options && word == ":" && next.is_some_and(starts_a_program)
    });
    (parts.next().unwrap_or_default(), parts.collect())
}

/// Any other colon is an argument of the program's, as in `eshmem run divide.c 6 : 3`.
fn starts_a_program(word: &OsString) -> bool {
    let path = Path::new(word);
    let is_built = path.extension().map_or(path.exists(), |extension| extension == "elf");
    (is_option(word) && word != "--") || build::is_source(path) || is_built
}

fn is_option(word: &OsString) -> bool {
    word.as_encoded_bytes().starts_with(b"-")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_colon_before_a_program_parts_two() {
        for (line, programs) in [
            ("eshmem run a.rs : b.c : c.elf : -n 2 d", 4),
            ("eshmem run divide.c 6 : 3", 1),
            ("eshmem run cut.c table.txt :", 1),
            ("eshmem run a.rs -- : b.rs", 1),
            ("eshmem cc a.c : b.c", 1),
        ] {
            let words: Vec<_> = line.split(' ').map(OsString::from).collect();
            assert_eq!(1 + split(&words).1.len(), programs, "{line}");
        }
    }
}
