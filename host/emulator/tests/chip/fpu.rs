//! The FPU, against the host's arithmetic and the manual's special cases.

use eshmem_isa::Special;

use crate::support::{DATA, Random, Rig, set};

const TRUNCATE: u32 = 1;
const INTEGER: u32 = 0x8_0000;
const SIGN: u32 = 1 << 31;
const INFINITY: u32 = 0x7F80_0000;
const BZ: u32 = 1 << 8;
const BN: u32 = 1 << 9;
const BV: u32 = 1 << 10;
const BIS: u32 = 1 << 13;
const BVS: u32 = 1 << 14;
const BUS: u32 = 1 << 15;

/// The result and the FPU's flags.
fn compute(config: u32, instruction: &str, [d, n, m]: [u32; 3]) -> (u32, u32) {
    let setup =
        set("r0", config) + "movts config, r0\n" + &set("r0", d) + &set("r1", n) + &set("r2", m);
    let rig = &mut Rig::running(&(setup + instruction));
    (rig.register(0, 0), rig.special(0, Special::STATUS) & 0xE700)
}

/// The results for many triples of rd, rn and rm.
fn compute_all(config: u32, name: &str, operands: &[[u32; 3]]) -> Vec<u32> {
    let mut rig = Rig::new();
    rig.write_words(0, DATA, operands.as_flattened());
    let setup = set("r0", config)
        + &format!("movts config, r0\n mov r7, #{DATA}\n mov r6, #{}\n", operands.len());
    let pass =
        format!("1: ldr r0, [r7]\n ldr r1, [r7, #1]\n ldr r2, [r7, #2]\n {name} r0, r1, r2\n");
    rig.start(0, &(setup + &pass + "str r0, [r7], #3\n sub r6, r6, #1\n bne 1b"));
    rig.finish();
    rig.words(0, DATA, 3 * operands.len()).into_iter().step_by(3).collect()
}

#[test]
fn rounding_to_nearest_matches_the_host() {
    let mut random = Random(1);
    let mut normal = || random.word() & 0x87FF_FFFF ^ 0x3C00_0000;
    let operands: Vec<_> = (0..1300).map(|_| [normal(), normal(), normal()]).collect();
    let check = |name: &str, host: fn(f32, f32, f32) -> f32| {
        let expected = operands
            .iter()
            .map(|bits| bits.map(f32::from_bits))
            .map(|[d, n, m]| host(d, n, m).to_bits());
        assert!(expected.eq(compute_all(0, name, &operands)), "{name}");
    };
    check("fadd", |_, n, m| n + m);
    check("fsub", |_, n, m| n - m);
    check("fmul", |_, n, m| n * m);
    check("fmadd", |d, n, m| n.mul_add(m, d));
    check("fmsub", |d, n, m| (-n).mul_add(m, d));
}

#[test]
fn truncation_matches_integer_arithmetic() {
    let mut random = Random(2);
    let mut integer = || (random.word() as i32 >> 8) as f32;
    let operands: Vec<_> = (0..1300).map(|_| [integer(), integer(), integer()]).collect();
    let expected = operands.iter().map(|&[d, n, m]| {
        let exact = d as i64 + n as i64 * m as i64;
        let dropped = 40u32.saturating_sub(exact.abs().leading_zeros());
        ((exact.signum() * (exact.abs() >> dropped << dropped)) as f32).to_bits()
    });
    let bits: Vec<_> = operands.iter().map(|triple| triple.map(f32::to_bits)).collect();
    assert!(expected.eq(compute_all(TRUNCATE, "fmadd", &bits)));
}

#[test]
fn special_values_behave_as_the_manual_says() {
    let [one, half, largest, smallest] = [1.0, 0.5, f32::MAX, f32::MIN_POSITIVE].map(f32::to_bits);
    let minus_two_and_a_half = (-2.5f32).to_bits();
    for (config, instruction, operands, expected) in [
        (0, "fmul r0, r1, r2", [0, SIGN | 1, largest], (SIGN, BZ | BN)),
        (0, "fmul r0, r1, r2", [0, smallest, half], (0, BZ | BUS)),
        (0, "fadd r0, r1, r2", [0, largest, largest], (INFINITY, BV | BVS)),
        (TRUNCATE, "fadd r0, r1, r2", [0, largest, largest], (largest, BV | BVS)),
        (TRUNCATE, "fsub r0, r1, r2", [0, one, smallest], (one - 1, 0)),
        (0, "fadd r0, r1, r2", [0, INFINITY, one], (INFINITY, 0)),
        (0, "fsub r0, r1, r2", [u32::MAX, INFINITY, INFINITY], (0x7FC0_0000, BIS)),
        (0, "fmul r0, r1, r2", [0, INFINITY + 1, SIGN | one], (0xFFC0_0000, BN | BIS)),
        (0, "fix r0, r1", [0, minus_two_and_a_half, 0], (-2i32 as u32, BN)),
        (0, "fix r0, r1", [0, SIGN | largest, 0], (SIGN, BN)),
        (0, "fix r0, r1", [0, 3.5f32.to_bits(), 0], (4, 0)),
        (TRUNCATE, "fix r0, r1", [0, 3.9f32.to_bits(), 0], (3, 0)),
        (0, "fix r0, r1", [0, INFINITY + 1, 0], (u32::MAX, BN | BIS)),
        (0, "float r0, r1", [0, 0x7FFF_FFFF, 0], (0x4F00_0000, 0)),
        (TRUNCATE, "float r0, r1", [0, 0x7FFF_FFFF, 0], (0x4EFF_FFFF, 0)),
        (0, "fabs r0, r1", [0, SIGN | one, 0], (one, 0)),
        (INTEGER, "imsub r0, r1, r2", [5, 0x1_0001, 0x1_0000], (0xFFFF_0005, BN)),
        (INTEGER, "imul r0, r1, r2", [0, 0x4000_0000, 2], (SIGN, BZ | BN)),
    ] {
        assert_eq!(compute(config, instruction, operands), expected, "{instruction} {operands:x?}");
    }
    assert_eq!(compute(0, "fix r0, r1", [0, largest, 0]).0, 0x7FFF_FFFF);
}
