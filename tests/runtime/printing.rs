//! Prints, compared with `std`'s.

use std::sync::LazyLock;

use eshmem_host::{Captured, Program};

use crate::support::{job, succeed, test_program};

static PROGRAM: LazyLock<Program> = LazyLock::new(|| test_program("printing"));

fn run(arguments: &[&str]) -> Captured {
    succeed(&job(&PROGRAM).pes(1).arguments(arguments.iter().copied()), arguments[0])
}

mod native {
    use std::cell::RefCell;

    thread_local!(static PRINTED: RefCell<String> = RefCell::default());

    macro_rules! print {
        ($($format:tt)*) => {{
            let text = format!($($format)*);
            PRINTED.with_borrow_mut(|printed| *printed += &text)
        }};
    }

    macro_rules! println {
        () => { print!("\n") };
        ($($format:tt)*) => {{ print!($($format)*); println!() }};
    }

    include!("../programs/src/prints.rs");

    pub fn printed() -> String {
        print_everything();
        PRINTED.take()
    }
}

#[test]
fn rust_formats_print_as_with_std() {
    assert_eq!(run(&["rust"]).stdout, native::printed());
}

#[test]
fn printf_formats_print_as_in_c() {
    let expected = "  -42|7   |0xff|005|18446744073709551615|0%\n1.00| 1.2e+03|0.5|x|ab  |\ndone\n";
    assert_eq!(run(&["c"]).stdout, expected);
}

#[test]
fn arguments_arrive_whole() {
    assert_eq!(run(&["arguments", "two words", "", "é"]).stderr, "[two words]\n[]\n[é]\n");
}

#[test]
fn a_flood_from_every_pe_loses_and_mixes_nothing() {
    let printed = succeed(&job(&PROGRAM).chaos(1), "flood").stdout;
    assert_eq!(printed.lines().count(), 16 * 200);
    for pe in 0..16 {
        let own = printed.lines().filter(|line| line.starts_with(&format!("PE {pe} ")));
        assert!(own.eq((0..200).map(|line| format!("PE {pe} line {line} of 200"))));
    }
}
