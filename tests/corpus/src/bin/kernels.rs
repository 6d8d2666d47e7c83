//! Small kernels, each of which leans on other passes. Prints the cycles that each one takes.

#![no_std]
#![no_main]

use core::array::from_fn;
use core::hint::black_box;

use eshmem::SquareRoot;
use eshmem::prelude::*;
use eshmem::timer::measure;

const COUNT: usize = 64;

macro_rules! kernels {
    ($(fn $name:ident($input:ident: $type:ty) -> $result:ty $body:block)*) => {
        $(
            #[inline(never)]
            #[unsafe(no_mangle)]
            fn $name($input: &mut [$type; COUNT]) -> $result $body
        )*

        #[eshmem::main]
        fn main(_: Shmem) {
            $(
                let mut input = from_fn(|index| scrambled(index) as $type);
                let cycles = measure(|| _ = black_box($name(black_box(&mut input))));
                println!("{} {}", stringify!($name), cycles.0);
            )*
        }
    };
}

/// Of every magnitude, and never 0.
#[inline(never)]
fn scrambled(index: usize) -> u32 {
    (index as u32 + 1).wrapping_mul(0x9e37_79b9) >> (index % 29) | 1
}

kernels! {
    fn checksum(bytes: u8) -> u32 {
        let step = |crc: u32, _| crc >> 1 ^ if crc & 1 == 1 { 0xedb8_8320 } else { 0 };
        bytes.iter().fold(!0, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), step))
    }

    fn insertion_sort(words: u32) -> () {
        for mut at in 1..COUNT {
            while at > 0 && words[at - 1] > words[at] {
                words.swap(at - 1, at);
                at -= 1;
            }
        }
    }

    fn filter(samples: i16) -> i32 {
        let tap = |(&a, &b): (&i16, &i16)| (i32::from(a) * i32::from(b)) >> 4;
        samples.windows(16).map(|window| window.iter().zip(&*samples).map(tap).sum::<i32>() >> 8).sum()
    }

    fn interpreter(program: u8) -> u32 {
        program.iter().fold(1, |value: u32, &code| match code >> 1 & 7 {
            0 => value.wrapping_add(code.into()),
            1 => value.rotate_left(5),
            2 => value ^ 0x5555,
            3 => value.wrapping_mul(77),
            4 => value >> 1,
            5 => value.min(1 << 20),
            _ => !value,
        })
    }

    fn wide_integers(words: u64) -> u64 {
        words.iter().fold(1, |hash: u64, &word| hash.wrapping_mul(word << 9 | 1).max(word << 20))
    }

    fn integer_division(words: u32) -> u32 {
        words.iter().fold(0, |sum, &word| sum ^ (0x7654_3210 / (word | 1)) ^ (word % 1000))
    }

    fn polynomial(values: f32) -> () {
        values.iter_mut().for_each(|x| *x = x.fma(x.fma(0.25, -1.5), 3.0));
    }

    fn mixed_modes(values: f32) -> i32 {
        values.iter().fold(1, |product, &x| product.wrapping_mul((x * 0.125) as i32 | 1))
    }

    fn float_division(values: f32) -> () {
        values.iter_mut().for_each(|x| *x = 1234.5 / *x);
    }

    fn float_square_root(values: f32) -> () {
        values.iter_mut().for_each(|x| *x = x.sqrt());
    }

    fn double_sum(values: f64) -> f64 {
        values.iter().sum()
    }

    fn double_product(values: f64) -> () {
        values.iter_mut().for_each(|x| *x *= 0.3);
    }

    fn double_division(values: f64) -> () {
        values.iter_mut().for_each(|x| *x = 0.3 / *x);
    }
}
