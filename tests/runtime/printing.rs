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
fn dbg_prints_as_with_std() {
    let run = run(&["dbg"]);
    let expected = "[printing.rs:22:33] me.number() + 2 = 2\n\
                    [printing.rs:22:28] dbg!(me.number() + 2) * 3 = 6\n\
                    [printing.rs:22:28] Some(0.5_f32) = Some(\n    0.5,\n)\n\
                    [printing.rs:23:13]\n";
    assert_eq!((run.stdout.as_str(), run.stderr.as_str()), ("6\n", expected));
}

#[test]
fn a_derived_debug_of_floats_takes_at_most_4_kib() {
    let program = test_program("debug_floats");
    let printed = succeed(&job(&program).pes(1), "debug_floats").stdout;
    assert_eq!(printed, "Body { mass: 1.5, place: [0.0, -2.25] }\n");
    let footprint = program.footprint();
    assert!(footprint.sram.total() + u64::from(footprint.stack.unwrap()) <= 4096, "{footprint:?}");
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
