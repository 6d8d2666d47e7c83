//! The assembly routines, each on thousands of awkward inputs.

use eshmem_link::Layout;
use fastrand::Rng;

use crate::{
    assembler::{A0, A1, ARENA, Part, Program, RA, SP, ZERO},
    generator::interesting,
    harness,
};

const PAIRS: i32 = 3000;
const POINTER: u32 = 28;
const END: u32 = 29;
const FA0: u32 = 42;
const FA1: u32 = 43;

/// Applies `operation` to pairs of words in a0 and a1, and in fa0 and fa1, and stores a0.
fn check(name: &str, operation: impl Fn(&mut Part)) {
    let rng = &mut Rng::with_seed(name.bytes().map(u64::from).sum());
    let mut arena = Part::new(".data", ARENA);
    arena.words = (0..2 * PAIRS).map(|_| interesting(rng)).collect();
    let mut main = Part::function("main");
    main.address(POINTER, ARENA, 0);
    main.label(".Lnext");
    [(A0, 0), (A1, 4), (FA0, 0), (FA1, 4)]
        .into_iter()
        .for_each(|(to, at)| main.load(2, to, POINTER, at));
    operation(&mut main);
    main.store(2, A0, POINTER, 0);
    main.addi(POINTER, POINTER, 8);
    main.address(END, ARENA, 8 * PAIRS);
    main.branch(1, POINTER, END, ".Lnext");
    main.ret();
    let program = Program::new(vec![arena, main]);
    for for_size in [false, true] {
        harness::compare(&program, Layout::Sram, for_size, name).unwrap();
    }
}

#[test]
fn high_products_quotients_and_remainders() {
    for funct3 in 1..8 {
        check(&format!("integer operation {funct3}"), |code| {
            code.immediate(3, 12, A1, 1);
            code.op(0, 6, A1, A1, 12);
            code.op(1, funct3, A0, A0, A1);
        });
    }
}

/// Operands in the range where the FPU estimates, with significands that are often extreme.
#[test]
fn estimated_quotients_and_roots_are_exact() {
    for (funct7, second) in [(0x0c, FA1), (0x2c, 0)] {
        for exponent in [64, 126, 190] {
            check(&format!("operation {funct7} at {exponent}"), |code| {
                for (float, word, exponent) in [(FA0, A0, exponent), (FA1, A1, 254 - exponent)] {
                    code.constant(12, 0x00ff_ffff);
                    code.op(0, 7, word, word, 12);
                    code.constant(12, exponent << 23);
                    code.op(0, 6, word, word, 12);
                    code.copy(float, word);
                }
                code.float(funct7, 7, FA0, FA0, second);
                code.copy(A0, FA0);
            });
        }
    }
}

#[test]
fn float_operations_keep_denormals_and_nan() {
    for (funct7, funct3, second) in [(0x0c, 7, FA1), (0x2c, 7, 0), (0x14, 0, FA1), (0x14, 1, FA1)] {
        check(&format!("float operation {funct7}, {funct3}"), |code| {
            code.float(funct7, funct3, FA0, FA0, second);
            code.copy(A0, FA0);
        });
    }
    for (funct7, funct3, second) in [(0x50, 0, FA1), (0x50, 1, FA1), (0x50, 2, FA1), (0x70, 1, 0)] {
        check(&format!("float test {funct7}, {funct3}"), |code| {
            code.float(funct7, funct3, A0, FA0, second)
        });
    }
}

#[test]
fn float_comparisons_with_constants() {
    let constants =
        [0.0, -0.0, 1.0, -2.5, f32::INFINITY, f32::NEG_INFINITY, f32::NAN, 1e-45, -f32::MAX];
    for constant in constants {
        check(&format!("comparisons with {constant}"), |code| {
            code.constant(A1, constant.to_bits());
            code.copy(FA1, A1);
            for (funct3, (a, b)) in
                (0..3).flat_map(|funct3| [(funct3, (FA0, FA1)), (funct3, (FA1, FA0))])
            {
                code.float(0x50, funct3, A1, a, b);
                code.op(0, 0, A0, A0, A0);
                code.op(0, 0, A0, A0, A1);
            }
        });
    }
}

#[test]
fn casts_in_every_rounding() {
    for (rounding, is_unsigned) in [(0, 0), (1, 0), (2, 0), (3, 0), (4, 0), (1, 1)] {
        check(&format!("cast {rounding}, {is_unsigned}"), |code| {
            code.float(0x60, rounding, A0, FA0, is_unsigned);
            code.float(0x50, 2, A1, FA0, FA0);
            code.op(7, 5, A0, A0, A1);
        });
    }
    check("unsigned to float", |code| {
        code.float(0x68, 7, FA0, A0, 1);
        code.copy(A0, FA0);
    });
}

#[test]
fn memory_functions_at_every_alignment_and_overlap() {
    const BYTES: usize = 4096;
    let rng = &mut Rng::with_seed(7);
    for name in ["memcpy", "memmove", "memset", "memcmp"] {
        let mut expected: Vec<u8> = (0..BYTES)
            .map(|_| if name == "memcmp" { rng.u8(..20) / 19 * 200 } else { rng.u8(..) })
            .collect();
        let mut arena = Part::new(".data", ARENA);
        arena.words = expected.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect();
        let mut main = Part::function("main");
        main.addi(SP, SP, -16);
        main.store(2, RA, SP, 12);
        // A loop that runs once, so that the link for speed takes the unrolled routines.
        main.label(".Lagain");
        for case in 0..400 {
            let unit = 1 << rng.u32(..4);
            let to = unit * rng.usize(200 / unit..3000 / unit);
            let from =
                if name == "memcpy" { to + 200 } else { to - 40 } + unit * rng.usize(..80 / unit);
            let count = if rng.bool() {
                rng.usize(..12)
            } else {
                unit * rng.usize(..150 / unit) + rng.usize(..4) / 3
            };
            main.address(A0, ARENA, to as i32);
            if name == "memset" {
                main.constant(A1, from as u32)
            } else {
                main.address(A1, ARENA, from as i32)
            }
            main.constant(12, count as u32);
            main.call(RA, name);
            let result = match name {
                "memcmp" => {
                    main.op(0, 2, A1, A0, ZERO);
                    main.op(0, 2, A0, ZERO, A0);
                    expected[to..to + count].cmp(&expected[from..from + count]) as u8
                }
                _ => {
                    if name == "memset" {
                        expected[to..to + count].fill(from as u8)
                    } else {
                        expected.copy_within(from..from + count, to)
                    }
                    main.address(A1, ARENA, 0);
                    to as u8
                }
            };
            main.op(0x20, 0, A0, A0, A1);
            main.address(A1, ARENA, 3600 + case);
            main.store(0, A0, A1, 0);
            expected[3600 + case as usize] = result;
        }
        main.load(4, A0, A1, 1);
        main.constant(A1, 256);
        main.branch(1, A0, A1, ".Ldone");
        main.jump(".Lagain");
        main.label(".Ldone");
        main.load(2, RA, SP, 12);
        main.addi(SP, SP, 16);
        main.ret();
        // Only its name counts: the link stage puts its own routine in the library's place.
        let library = Part { is_weak: true, words: vec![0], ..Part::function(name) };
        let program = Program::new(vec![arena, main, library]);
        for for_size in [false, true] {
            let elf = harness::link(&program, Layout::Sram, for_size).unwrap();
            assert!(harness::emulate(&elf, harness::symbol(&elf, ARENA)) == expected, "{name}");
        }
    }
}

#[test]
fn doubles_are_exact() {
    const CASES: usize = 1800;
    let order = |a: f64, b: f64, unordered: i32| {
        u64::from(a.partial_cmp(&b).map_or(unordered, |order| order as i32) as u32)
    };
    let bits = |value: f64| if value.is_nan() { 0x7ff8 << 48 } else { value.to_bits() };
    let names = "__adddf3 __subdf3 __muldf3 __divdf3 __ledf2 __gedf2 __floatsidf __floatunsidf";
    let names: Vec<&str> = names.split(' ').collect();
    for (seed, name) in crate::seeds().step_by(10).zip(names.iter().copied().cycle()) {
        let rng = &mut Rng::with_seed(seed);
        let double = |rng: &mut Rng| {
            let exponents = [
                0,
                1,
                2046,
                2047,
                rng.u64(..60),
                rng.u64(..2048),
                rng.u64(960..1090),
                rng.u64(1020..1026),
            ];
            let fraction = u64::from(interesting(rng)) << 32 | u64::from(interesting(rng));
            let fraction =
                [0, u64::MAX, fraction, fraction, rng.u64(..), rng.u64(..) << rng.u32(..52)]
                    [rng.usize(..6)];
            rng.u64(..2) << 63
                | exponents[rng.usize(..12).min(rng.usize(5..9)).min(7)] << 52
                | fraction & ((1 << 52) - 1)
        };
        let pair = |_| {
            let a = double(rng);
            let near = (a ^ rng.u64(..2) << 63).wrapping_add(rng.u64(..) >> rng.u32(6..64) >> 1);
            [a, if rng.u32(..4) == 0 { near } else { double(rng) }]
        };
        let pairs: Vec<[u64; 2]> = (0..CASES).map(pair).collect();

        let mut arena = Part::new(".data", ARENA);
        arena.words =
            pairs.iter().flatten().flat_map(|&bits| [bits as u32, (bits >> 32) as u32]).collect();
        let (mut main, pointer) = (Part::function("main"), 8);
        main.addi(SP, SP, -16);
        main.store(2, RA, SP, 12);
        main.address(pointer, ARENA, 0);
        main.label(".Lnext");
        (0..4).for_each(|word| main.load(2, A0 + word, pointer, 4 * word as i32));
        main.call(RA, name);
        main.store(2, A0, pointer, 0);
        main.store(2, if name.ends_with('2') { ZERO } else { A1 }, pointer, 4);
        main.addi(pointer, pointer, 16);
        main.address(END, ARENA, 16 * CASES as i32);
        main.branch(1, pointer, END, ".Lnext");
        main.load(2, RA, SP, 12);
        main.addi(SP, SP, 16);
        main.ret();
        let library = Part { is_weak: true, words: vec![0], ..Part::function(name) };
        let elf =
            harness::link(&Program::new(vec![arena, main, library]), Layout::Sram, false).unwrap();
        let results = harness::emulate(&elf, harness::symbol(&elf, ARENA));

        for (pair, result) in pairs.into_iter().zip(results.chunks(16)) {
            let [a, b] = pair.map(f64::from_bits);
            let answers = [
                bits(a + b),
                bits(a - b),
                bits(a * b),
                bits(a / b),
                order(a, b, 1),
                order(a, b, -1),
                bits((pair[0] as i32).into()),
                bits((pair[0] as u32).into()),
            ];
            let expected = answers[names.iter().position(|&other| other == name).unwrap()];
            let found = u64::from_le_bytes(result[..8].try_into().unwrap());
            assert!(found == expected, "{name}{pair:x?} gives {found:x} and not {expected:x}");
        }
    }
}
