//! Trait objects, `match` tables, closures, recursion, iterators and big arguments.

use core::{
    fmt::{Result, Write},
    hint::black_box,
};

use crate::Numbers;

trait Shape {
    fn area(&self) -> u32;
    fn name(&self) -> &'static str {
        "shape"
    }
}

struct Square(u32);
struct Triangle(u16, u8);

impl Shape for Square {
    fn area(&self) -> u32 {
        self.0 * self.0
    }
    fn name(&self) -> &'static str {
        "square"
    }
}

impl Shape for Triangle {
    fn area(&self) -> u32 {
        u32::from(self.0) * u32::from(self.1) / 2
    }
}

#[derive(Clone, Copy)]
enum Step {
    Push(i16),
    Add,
    Multiply,
    Subtract,
    Duplicate,
    Swap,
    Negate,
    LoopWhilePositive(u8),
}

#[inline(never)]
fn interpret(steps: &[Step]) -> i32 {
    let (mut stack, mut top, mut next) = ([0i32; 8], 0, 0);
    while let Some(&step) = steps.get(next) {
        next += 1;
        match step {
            Step::Push(value) => (stack[top + 1], top) = (value.into(), top + 1),
            Step::Add => (stack[top - 1], top) = (stack[top - 1].wrapping_add(stack[top]), top - 1),
            Step::Multiply => {
                (stack[top - 1], top) = (stack[top - 1].wrapping_mul(stack[top]), top - 1)
            }
            Step::Subtract => (stack[top - 1], top) = (stack[top - 1] - stack[top], top - 1),
            Step::Duplicate => (stack[top + 1], top) = (stack[top], top + 1),
            Step::Swap => stack.swap(top, top - 1),
            Step::Negate => stack[top] = stack[top].wrapping_neg(),
            Step::LoopWhilePositive(target) if stack[top] > 0 => next = target.into(),
            Step::LoopWhilePositive(_) => top -= 1,
        }
    }
    stack[top]
}

#[inline(never)]
fn weekday(number: u8) -> &'static str {
    match number {
        1 => "Mon",
        2 => "Tue",
        3 => "Wed",
        4 => "Thu",
        5 => "Fri",
        6 | 7 => "weekend",
        _ => "?",
    }
}

#[inline(never)]
fn ackermann(m: u32, n: u32) -> u32 {
    match (m, n) {
        (0, _) => n + 1,
        (_, 0) => ackermann(m - 1, 1),
        _ => ackermann(m - 1, ackermann(m, n - 1)),
    }
}

#[inline(never)]
fn twice(function: &mut dyn FnMut(i32) -> i32, start: i32) -> i32 {
    let once = function(start);
    function(once)
}

type Many = fn(u8, i16, u32, u64, f32, u32, u32, u64, i8, u32, f64, u32) -> (u64, f32);

#[expect(clippy::too_many_arguments)]
fn many(
    a: u8,
    b: i16,
    c: u32,
    d: u64,
    e: f32,
    f: u32,
    g: u32,
    h: u64,
    i: i8,
    j: u32,
    k: f64,
    l: u32,
) -> (u64, f32) {
    let parts = [
        a.into(),
        b as u64,
        c.into(),
        d,
        f.into(),
        g.into(),
        h,
        i as u64,
        (*black_box(&j)).into(),
        k.to_bits(),
        l.into(),
    ];
    (parts.iter().fold(0, |sum: u64, &part| sum.wrapping_mul(31).wrapping_add(part)), e * 2.0)
}

#[repr(align(64))]
struct Aligned([u16; 24]);

/// Its frame is realigned, and too big for one immediate.
#[inline(never)]
fn sieve(limit: usize) -> (usize, usize) {
    let (mut is_composite, mut first) = ([false; 2500], Aligned([0; 24]));
    let mut count = 0;
    for number in 2..limit {
        if !is_composite[number] {
            (number * number..limit)
                .step_by(number)
                .for_each(|multiple| is_composite[multiple] = true);
            first.0[count % 24] = number as u16;
            count += 1;
        }
    }
    (count, black_box(&raw const first).addr() % 64 + usize::from(black_box(&first).0[5]))
}

struct Noisy<'a>(&'a core::cell::Cell<u32>, u32);

impl Drop for Noisy<'_> {
    fn drop(&mut self) {
        self.0.set(self.0.get() * 10 + self.1);
    }
}

/// Writes the results.
pub fn run(out: &mut dyn Write) -> Result {
    let shapes: [&dyn Shape; 3] = [&Square(12), &Triangle(700, 9), &Square(65535)];
    for shape in black_box(shapes) {
        writeln!(out, "{} of area {}", shape.name(), shape.area())?;
    }

    use Step::*;
    let steps = [
        Push(1),
        Push(20),
        Swap,
        Duplicate,
        Push(-3),
        Multiply,
        Add,
        Negate,
        Push(7),
        Add,
        Swap,
        Push(1),
        Subtract,
        LoopWhilePositive(2),
    ];
    writeln!(out, "interpreted {}", interpret(black_box(&steps)))?;
    (0..9).try_for_each(|day| write!(out, "{} ", weekday(black_box(day))))?;
    writeln!(out, "ackermann {}", ackermann(black_box(2), black_box(5)))?;

    let (mut calls, offset) = (0, black_box(-17));
    let mut counting = |value: i32| {
        calls += 1;
        value * 3 + offset
    };
    let result = twice(&mut counting, 5);
    let table: [fn(i32) -> i32; 3] = [i32::abs, |value| value >> 2, i32::signum];
    writeln!(
        out,
        "closures {result} {calls} {:?}",
        black_box(table).map(|function| function(offset))
    )?;

    let (mixed, float) =
        black_box(many as Many)(1, -2, 3, 1 << 40, 1.25, 6, 7, u64::MAX, -9, 10, 0.1, 12);
    writeln!(out, "arguments {mixed:x} {:x}", float.to_bits())?;
    writeln!(out, "sieve {:?}", sieve(black_box(2500)))?;

    let order = core::cell::Cell::new(0);
    {
        let _guards = (Noisy(&order, 1), [Noisy(&order, 2), Noisy(&order, 3)]);
        drop(black_box(Some(Noisy(&order, 4))));
    }
    writeln!(out, "dropped {}", order.get())?;

    let text =
        black_box("Zwölf Boxkämpfer jagen 41 Viktor quer über den großen Sylter Deich -1234");
    let longest = text.split(' ').max_by_key(|word| word.chars().count());
    let sum: i32 = text.split(' ').filter_map(|word| word.parse::<i32>().ok()).sum();
    writeln!(
        out,
        "{} {sum} {}",
        longest.unwrap_or(""),
        text.chars().rev().filter(|c| !c.is_ascii()).count()
    )?;

    let mut numbers = Numbers::new(1);
    let mut bytes: [i8; 61] = core::array::from_fn(|_| numbers.word() as i8);
    bytes.copy_within(black_box(3)..40, black_box(9));
    bytes[black_box(50)..].fill(-3);
    bytes.rotate_left(black_box(7));
    let dot: i32 =
        bytes.iter().zip(bytes.iter().rev()).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum();
    writeln!(out, "slices {dot} {:?} {:?}", bytes.iter().min(), bytes[..30].cmp(&bytes[30..]))
}
