//! Seeded loops over arrays that overlap, start anywhere, and are short or empty.
//!
//! Each kernel takes two pointers into an array of each type, and a length. Floats stay whole
//! numbers, so none becomes a denormal.

use std::fmt::Write;
use std::ops::Range;
use std::process::Command;

use fastrand::Rng;

use crate::c::C;
use crate::compare::{Source, ready_made_test, seeds_or};
use crate::language::Language;
use crate::rust::Rust;

/// About as many as the budget of bytes can unroll.
const KERNELS: usize = 8;
/// Each type's array, and the two pointers into it.
const ARRAYS: [(&str, &str, [&str; 2]); 4] = [
    ("f32", "F", ["x", "y"]),
    ("u32", "W", ["v", "w"]),
    ("i16", "H", ["g", "h"]),
    ("u8", "B", ["a", "b"]),
];

struct Writer {
    rng: Rng,
    is_c: bool,
}

impl Writer {
    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())]
    }

    fn cast(&self, value: &str, to: &str) -> String {
        if self.is_c { C::cast(value, to) } else { Rust::cast(value, to) }
    }

    /// Kernels mostly keep to one pattern, as real ones do.
    fn place(&mut self, array: usize, usual: &str) -> String {
        let odd = ["2 * i", "3 * i", "n - i", "0", "k", "i * (k & 1)", "(sum & 15) as usize"];
        let index = if self.rng.u8(..8) == 0 { self.pick(&odd) } else { usual };
        let index = if self.is_c { index.trim_end_matches(" as usize") } else { index };
        let offset = self.pick(&[0, 0, 0, 1, 1, 2, 3, 9]);
        format!("{}[{index} + {offset}]", self.pick(&ARRAYS[array].2))
    }

    fn load(&mut self, array: usize, usual: &str) -> String {
        self.place(array, usual) + if self.is_c { "" } else { ".get()" }
    }

    fn float(&mut self, usual: &str, depth: u32) -> String {
        if depth == 0 {
            return match self.rng.u8(..8) {
                0 => self.pick(&["total", "scale", "last"]).into(),
                _ => self.load(0, usual),
            };
        }
        let [a, b, c] = [depth - 1, 0, 0].map(|depth| self.float(usual, depth));
        let select = if self.is_c { C::select } else { Rust::select };
        match self.rng.u8(..10) {
            2 => select(&format!("{a} {} {b}", self.pick(&["<", "<=", ">"])), &b, &c),
            0 => format!("fused({a}, {b}, {c})"),
            1 => format!("fused(-{a}, {b}, -({c} * scale))"),
            _ => format!("({a} {} {b})", self.pick(&["+", "-", "*"])),
        }
    }

    fn integer(&mut self, array: usize, usual: &str, depth: u32) -> String {
        if depth == 0 {
            let leaf = match self.rng.u8(..10) {
                0 => self.pick(&["i", "sum", "k"]).into(),
                1 => self.load(3, usual),
                _ => self.load(array, usual),
            };
            return self.cast(&leaf, "u32");
        }
        let [a, b] = [depth - 1, 0].map(|depth| self.integer(array, usual, depth));
        format!("({a} {} {b})", self.pick(&["+", "+", "-", "^", "*", "/ 2 +"]))
    }

    fn store(&self, place: &str, value: &str) -> String {
        if self.is_c { format!("{place} = {value};") } else { format!("{place}.set({value});") }
    }

    fn statement(&mut self, array: usize, usual: &str) -> String {
        let depth = self.rng.u32(..3);
        match (self.rng.u8(..12), array) {
            (0, _) => format!("if (i {} k) {{ break; }}", self.pick(&["==", ">", ">="])),
            (1, 0) => format!("last = {};", self.float(usual, depth)),
            (2 | 3, 0) => format!("total += {};", self.float(usual, depth)),
            (_, 0) => {
                let (place, value) = (self.place(0, usual), self.float(usual, depth));
                self.store(&place, &value)
            }
            (1, _) => {
                let bin = self.load(3, usual);
                let place =
                    format!("w[{} & 63]", if self.is_c { bin } else { self.cast(&bin, "usize") });
                self.store(&place, &format!("{place}{} + 1", if self.is_c { "" } else { ".get()" }))
            }
            (2 | 3, _) => format!("sum += {};", self.integer(array, usual, depth)),
            _ => {
                let (place, value) = (self.place(array, usual), self.integer(array, usual, depth));
                self.store(&place, &self.cast(&value, ARRAYS[array].0))
            }
        }
    }

    fn kernel(&mut self, number: usize) -> String {
        let array = self.pick(&[0, 0, 0, 1, 1, 2, 3]);
        let usual = self.pick(&["i", "i", "i", "i", "2 * i", "3 * i", "n - i"]);
        let mut body = String::new();
        for _ in 0..self.rng.u8(1..4) {
            let array = if self.rng.u8(..6) == 0 { self.rng.usize(..4) } else { array };
            writeln!(body, "    {}", self.statement(array, usual)).unwrap();
        }
        // In some kernels the compiler knows the length, or where the arrays start.
        let length = if self.rng.u8(..4) == 0 { self.pick(&["16", "24", "33"]) } else { "length" };
        let (is_fixed, mut pointers) = (self.rng.u8(..3) == 0, String::new());
        for (of, array, names) in ARRAYS {
            for (name, start) in names.into_iter().zip(["first", "second"]) {
                let start =
                    if is_fixed { self.pick(&["0", "1", "2", "5", "130", "131"]) } else { start };
                pointers += &match self.is_c {
                    true => format!("  {of} *{name} = {array} + {start};\n"),
                    false => format!("  let {name} = &{array}.0[{start}..];\n"),
                };
            }
        }
        let heads = [
            ("for (int i = 0; i < n; i++)", "for i in 0..n"),
            ("for (int i = 1; i <= n; i++)", "for i in 1..n + 1"),
            ("for (int i = n; i-- > 0;)", "for i in (0..n).rev()"),
            ("for (u32 i = 0; i < n; i += 2)", "for i in (0..n).step_by(2)"),
        ];
        let (c, rust) = heads[self.pick(&[0, 0, 0, 1, 2, 3])];
        let result = "sum ^ bits(total) ^ bits(last) * 3";
        match self.is_c {
            true => format!(
                "static u32 kernel{number}(int first, int second, int length, int k) {{\n{pointers}  \
                 int n = {length}; u32 sum = k; f32 total = 1, last = 2, scale = k % 4;\n  \
                 {c} {{\n{body}  }}\n  return {result};\n}}\n"
            ),
            false => format!(
                "fn kernel{number}(first: usize, second: usize, length: usize, k: usize) -> u32 {{\n\
                 {pointers}  let (n, mut sum, scale): (usize, _, _) = ({length}, k as u32, (k % 4) as f32);\n  \
                 let (mut total, mut last) = (1f32, 2f32);\n  {rust} {{\n{body}  }}\n  {result}\n}}\n"
            ),
        }
    }
}

/// Returns how many loops were unrolled.
fn compare<L: Language>(seed: u64, driver: &str, level: &str) -> usize {
    let mut writer = Writer { rng: Rng::with_seed(seed), is_c: L::EXTENSION == "c" };
    let kernels: String = (0..KERNELS).map(|number| writer.kernel(number)).collect();
    let source = Source::new(&driver.replace("KERNELS\n", &kernels), L::EXTENSION);
    let native = source.compile(&mut L::native_build(&source.path), "native").unwrap();
    let expected = String::from_utf8(Command::new(native).output().unwrap().stdout).unwrap();
    assert_eq!(expected.lines().count(), KERNELS, "seed {seed} fails natively");

    let (printed, log) = source.emulate_with_log(L::device_build(&source.path, level).arg("-v"));
    if printed.as_ref() != Ok(&expected) {
        let name = format!("loops_{seed}.{}", L::EXTENSION);
        panic!("seed {seed}: {printed:?}\n\n{}", ready_made_test(&name, &source.path, &expected));
    }
    log.matches(" is unrolled").count()
}

fn compare_seeds(seeds: Range<u64>) {
    let c = seeds.clone().map(|seed| compare::<C>(seed, include_str!("loops.c"), "-O3"));
    let rust = seeds.clone().map(|seed| compare::<Rust>(seed, include_str!("loops.rs.txt"), "3"));
    let unrolled: [usize; 2] = [c.sum(), rust.sum()];
    println!("loops unrolled in C and in Rust: {unrolled:?}");
    assert!(unrolled.iter().all(|&count| count >= seeds.clone().count()), "{unrolled:?}");
}

#[test]
fn some_loops() {
    compare_seeds(seeds_or(0..2));
}

#[test]
#[ignore = "takes long"]
fn many_loops() {
    compare_seeds(3..150);
}
