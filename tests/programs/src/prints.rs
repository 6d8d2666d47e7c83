// Prints that must come out the same from a core and from `std`. Both sides `include!` it.

#[derive(Debug)]
#[allow(dead_code)]
struct Point {
    x: i8,
    label: &'static str,
}

#[derive(Debug)]
#[allow(dead_code)]
struct Body {
    mass: f64,
    place: [f32; 2],
}

/// Each placeholder that `core::fmt` can apply to a float.
fn through_core_fmt(value: impl core::fmt::Display + core::fmt::Debug + core::fmt::LowerExp + core::fmt::UpperExp) {
    println!("{value} {value:?} {value:e} {value:.2E} {value:+.3} {value:08.1} {value:<+09?}");
    println!("{value:12}|{value:<12.1}|{value:é^45.2e}|{value:.40}");
}

fn generic(value: impl core::fmt::Display) {
    println!("<{value:^7}>");
}

fn print_everything() {
    let (width, precision, name) = (9, 2, "naïve");
    println!();
    println!("plain {{text}}, 100%");
    print!("no newline, ");
    println!("{} {} {} {}", u8::MAX, i16::MIN, u32::MAX, -1_isize);
    println!("{} {:x} {:+} {:#b}", u64::MAX, -1_i64, i128::MIN, 5_u128);
    println!("{:5}|{:<5}|{:*^5}|{:05}|{:#06x}|{:#o}", 1, 2, 3, -4, 255, 8);
    println!("{} {:?} {:e} {:.3} {}", 0.1_f32, 1.0_f64, 1234.5_f32, 2.0_f64 / 3.0, f32::NAN);
    println!("{} {:?} {:>6} {name:?} {name:.3}", true, 'é', 'x');
    println!("{:width$.precision$} {:.*} {2:1$}", 1.0_f32, 3, 2.5_f32);
    println!("{1} {0} {sum} {0}", name.len(), &&7, sum = width + precision);
    println!("{:?} {:02x?} {:.1?} {:?}", [1, -2], &b"ab"[..], [0.25_f32], [0_u64; 0]);
    println!("before {:?} and {:?} after", Point { x: -3, label: "p" }, Some(["a"]));
    println!(concat!("from ", "{}"), name.len());
    generic(42);
    let body = Body { mass: 5.972e24, place: [-0.0, 1.0 / 3.0] };
    println!("{body:?} {body:+7.2?} {body:#?}");
    [0.1, -2.5, 1e-7, f32::MAX, f32::NEG_INFINITY, f32::NAN].into_iter().for_each(through_core_fmt);
    [0.1, 1e16, f64::MIN_POSITIVE / 4.0].into_iter().for_each(through_core_fmt);
    let mut calls = 0;
    println!("{0} {0} {1}", { calls += 1; calls }, { print!("first "); name });
}
