//! `getopt` and `getopt_long`. As in GNU's, options may follow operands, unless the letters start
//! with `+` or `-`.

use core::ffi::{CStr, c_int};
use core::ptr::null;

use crate::Text;
use crate::stdio::{STDERR, at, print};
use crate::string::{length, strchr, strcspn, strncmp};

c_variables! {
    optarg: Text = null();
    optind: c_int = 1;
    opterr: c_int = 1;
    optopt: c_int = 0;
}

/// The letters that are left of a group such as `-abc`.
static mut GROUP: Text = null();

const UNKNOWN: c_int = b'?' as c_int;
const REQUIRED: c_int = 1;

/// `struct option`.
#[repr(C)]
pub struct LongOption {
    name: Text,
    has_argument: c_int,
    flag: *mut c_int,
    value: c_int,
}

/// # Safety
/// `argument` is a C string.
unsafe fn is_operand(argument: Text) -> bool {
    // SAFETY: it is a C string, and the second byte is read only after a dash.
    unsafe { *argument != b'-' || *argument.add(1) == 0 }
}

#[derive(Clone, Copy)]
struct Parser {
    count: c_int,
    arguments: *mut Text,
    letters: Text,
}

// Each method needs what `getopt` does: `arguments` holds `count` C strings and may be reordered,
// `letters` and every `Text` given are C strings, and `optind` is not negative.
impl Parser {
    unsafe fn next_argument(self) -> Option<Text> {
        // SAFETY: the index is below the count.
        unsafe {
            (optind < self.count).then(|| {
                optind += 1;
                *self.arguments.add(optind as usize - 1)
            })
        }
    }

    /// The next argument, without its first dash, if it is an option.
    unsafe fn next_option(self) -> Option<Text> {
        // SAFETY: an option has a dash and another byte that is not 0, so it has a third.
        unsafe {
            let argument = self.next_argument()?;
            if is_operand(argument) {
                optind -= 1;
                return None;
            }
            let ends_options = *argument.add(1) == b'-' && *argument.add(2) == 0;
            (!ends_options).then(|| argument.add(1))
        }
    }

    unsafe fn complain(self, format: &CStr, subject: usize, quiet_answer: u8) -> c_int {
        // SAFETY: a sign is not the letters' last byte, and the format prints the program's name
        // and `subject`.
        unsafe {
            let first = self.letters.add(usize::from(matches!(*self.letters, b'+' | b'-')));
            if *first == b':' {
                return quiet_answer.into();
            }
            if opterr != 0 {
                print(STDERR, format, &[at(*self.arguments), subject]);
            }
            UNKNOWN
        }
    }

    unsafe fn letter(self, group: Text) -> c_int {
        // SAFETY: neither `group` nor `known` is at its string's end, and each later byte is read
        // only if the one before is not 0.
        unsafe {
            let (letter, rest) = (c_int::from(*group), group.add(1));
            let known = strchr(self.letters, letter);
            let is_known = !known.is_null() && *group != b':';
            let takes_argument = is_known && *known.add(1) == b':';
            optopt = letter;
            if *rest != 0 && takes_argument {
                optarg = rest;
            } else if *rest != 0 {
                GROUP = rest;
                optind -= 1;
            } else if takes_argument && *known.add(2) != b':' {
                let Some(argument) = self.next_argument() else {
                    let format = c"%s: option requires an argument -- '%c'\n";
                    return self.complain(format, letter as usize, b':');
                };
                optarg = argument;
            }
            if is_known {
                letter
            } else {
                self.complain(c"%s: invalid option -- '%c'\n", letter as usize, b'?')
            }
        }
    }

    unsafe fn word(self, word: Text, options: *const LongOption, index: *mut c_int) -> c_int {
        // SAFETY: `options` ends with a null name, and `size` is within the word. `index` and each
        // option's flag are null or may be written.
        unsafe {
            let size = strcspn(word, c"=".as_ptr().cast());
            let all = (0..usize::MAX).map(|place| (place, &*options.add(place)));
            let all = all.take_while(|(_, option)| !option.name.is_null());
            let mut matches = all.filter(|(_, option)| strncmp(option.name, word, size) == 0);
            let exact = matches.clone().find(|(_, option)| length(option.name) == size);
            optopt = 0;
            let only_match = || matches.next().xor(matches.next());
            let Some((place, option)) = exact.or_else(only_match) else {
                return self.complain(c"%s: unrecognized option '--%s'\n", at(word), b'?');
            };
            if *word.add(size) == b'=' {
                if option.has_argument == 0 {
                    let format = c"%s: option '--%s' doesn't allow an argument\n";
                    return self.complain(format, at(option.name), b'?');
                }
                optarg = word.add(size + 1);
            } else if option.has_argument == REQUIRED {
                let Some(argument) = self.next_argument() else {
                    return self.complain(
                        c"%s: option '--%s' requires an argument\n",
                        at(word),
                        b':',
                    );
                };
                optarg = argument;
            }
            if !index.is_null() {
                *index = place as c_int;
            }
            if option.flag.is_null() {
                return option.value;
            }
            *option.flag = option.value;
            0
        }
    }

    #[inline(always)]
    unsafe fn next(self, word: impl FnOnce(Text) -> Option<c_int>) -> c_int {
        // SAFETY: every index is from 1 up and below the count, and `GROUP` is null or points into
        // an argument.
        unsafe {
            optarg = null();
            let group = (&raw mut GROUP).replace(null());
            let (is_in_group, first) = (!group.is_null() && optind != 0, optind.max(1));
            let argument = |index: c_int| self.arguments.add(index as usize);
            let last = if matches!(*self.letters, b'+' | b'-') { first } else { self.count };
            let operands = (first..last).take_while(|&index| is_operand(*argument(index))).count();
            optind = first + operands as c_int + c_int::from(is_in_group);
            let answer = if is_in_group {
                self.letter(group)
            } else if let Some(option) = self.next_option() {
                word(option).unwrap_or_else(|| self.letter(option))
            } else {
                -1
            };
            // What has been read moves in front of the operands that were passed over.
            optind -= operands as c_int;
            for index in first..optind {
                let taken = *argument(index).add(operands);
                argument(index).copy_to(argument(index + 1), operands);
                *argument(index) = taken;
            }
            answer
        }
    }
}

c_functions! {
    fn getopt(count: c_int, arguments: *mut Text, letters: Text) -> c_int {
        // SAFETY: the program passes `count` arguments and a string of letters.
        unsafe { Parser { count, arguments, letters }.next(|_| None) }
    }

    fn getopt_long(
        count: c_int, arguments: *mut Text, letters: Text, options: *const LongOption,
        index: *mut c_int
    ) -> c_int {
        // SAFETY: the program passes `count` arguments, a string of letters, and options that end
        // with a null name.
        unsafe {
            let parser = Parser { count, arguments, letters };
            let word = |option: Text| parser.word(option.add(1), options, index);
            parser.next(|option| (*option == b'-').then(|| word(option)))
        }
    }
}
