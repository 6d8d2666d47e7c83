//! Listings of one function, and their loops' cycles.

use eshmem_contract::mailbox::UNREACHABLE_TRAP;
use eshmem_host::Program;

use crate::elf::Elf;
use crate::support::{job, succeed};
use crate::{eshmem, place, refusal};

const LOOPS: &str = "tests/profile/programs/loops.c";
const FFT: &str = "device/examples/fft.rs";

/// For each loop, its fewest and most cycles, and the same with its data in the code's bank.
fn loops(listing: &str) -> Vec<[[f64; 2]; 2]> {
    let range = |text: &str| {
        let (fewest, most) = text.split_once(" to ").unwrap_or((text, text));
        [fewest, most].map(|cycles| cycles.parse().unwrap())
    };
    let notes =
        listing.lines().filter_map(|line| line.split_once(": ")?.1.split_once(" cycles a pass"));
    let both = |(apart, rest): (&str, &str)| {
        let shared = rest.strip_prefix(" (").and_then(|rest| rest.split(" with").next());
        [range(apart), range(shared.unwrap_or(apart))]
    };
    notes.map(both).collect()
}

#[test]
fn a_loops_cycles_are_what_the_emulator_measures() {
    // At this level each loop of the source stays one loop.
    let folder = tempfile::tempdir().unwrap();
    let elf = folder.path().join("loops.elf").display().to_string();
    eshmem(&["build", "--opt-level", "1", LOOPS, "-o", &elf]);
    let program = Program::open(&elf).unwrap();
    let mut shows_the_bank = false;
    for (number, name) in
        ["scale", "recur", "bytes", "shuffle", "sums", "choose"].into_iter().enumerate()
    {
        let [listing, _] = eshmem(&["disasm", "--function", name, &elf]);
        let [stated] = loops(&listing)[..] else { panic!("{listing}") };
        for shares_bank in [0, 1] {
            let mut measured = [0, 1].map(|way| {
                let [short, long] = [110, 230].map(|passes| {
                    let words = [number, passes, shares_bank, way].map(|word| word.to_string());
                    succeed(&job(&program).pes(1).arguments(&words), name).outcome.cycles as f64
                });
                (10.0 * (long - short) / 120.0).round() / 10.0
            });
            measured.sort_by(f64::total_cmp);
            assert_eq!(stated[shares_bank], measured, "{listing}");
        }
        shows_the_bank |= stated[0] != stated[1];
    }
    assert!(shows_the_bank);
}

#[test]
fn a_hardware_loop_pays_for_no_branch() {
    let folder = tempfile::tempdir().unwrap();
    let elf = folder.path().join("loop.elf");
    let code = |passes: u32| {
        let body = "fmadd r20, r21, r22\n add r23, r23, #1\n".repeat(4);
        format!(
            "mov r0, #1f\n movts ls, r0\n mov r0, #2f - 4\n movts le, r0
             mov r0, #{passes}\n movts lc, r0\n gid\n .balignw 8, 0x01a2
             1: {body} 2: mov r0, #0\n trap 3"
        )
    };
    let [short, long] = [100, 200].map(|passes| {
        std::fs::write(&elf, Elf::bare(&code(passes)).bytes()).unwrap();
        let program = Program::open(&elf).unwrap();
        succeed(&job(&program).pes(1), "hardware loop").outcome.cycles as f64
    });
    let [listing, _] = eshmem(&["disasm", "--source", elf.to_str().unwrap()]);
    assert!(listing.contains("; hardware loop from"), "{listing}");
    assert_eq!(loops(&listing), [[[(long - short) / 100.0; 2]; 2]], "{listing}");
}

#[test]
fn a_check_that_stops_the_core_is_no_way_round() {
    let code = format!(
        "1: sub r0, r0, #0\n bne 2f\n trap {UNREACHABLE_TRAP}\n 2: sub r1, r1, #1\n bne 1b"
    );
    let elf = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&elf, Elf::bare(&code).bytes()).unwrap();
    let [listing, _] = eshmem(&["disasm", "-f", "main", elf.path().to_str().unwrap()]);
    // Four instructions, of which two are taken branches.
    assert!(listing.contains(": 10 cycles a pass\n"), "{listing}");
}

#[test]
fn an_inlined_function_is_found_and_shown_with_its_lines() {
    let [listing, _] = eshmem(&["disasm", "-f", "butterflies", FFT]);
    let headings: Vec<_> = listing.lines().filter(|line| line.ends_with(">:")).collect();
    assert!(matches!(headings[..], [only] if only.contains("transform_columns")), "{listing}");
    let text = "re: self.re * other.re - self.im * other.im,";
    assert!(listing.contains(&format!("{}  {text}\n", place(FFT, text))), "{listing}");
    assert!(listing.contains("plus inner loops"), "{listing}");
    assert!(refusal(&["disasm", "-f", "butterfl", FFT]).contains("it has `butterflies`"));
}
