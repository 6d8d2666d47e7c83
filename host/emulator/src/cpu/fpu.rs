//! The FPU: single precision, two rounding modes, no denormals, and an integer mode.
//!
//! Every two-operand instruction is a sum of two terms that are exact in `f64`, rounded once.

use super::{Cpu, Exception, Flow, Kind, Op, config, status};

const SIGN: u32 = 1 << 31;
const INFINITY: u32 = 0x7F80_0000;
const QUIET_NAN: u32 = 0x7FC0_0000;

#[inline(always)]
fn is_nan(bits: u32) -> bool {
    bits & !SIGN > INFINITY
}

/// A denormal counts as zero.
#[inline(always)]
fn flush(bits: u32) -> u32 {
    if bits & INFINITY == 0 { bits & SIGN } else { bits }
}

#[inline(always)]
fn widen(bits: u32) -> f64 {
    f32::from_bits(flush(bits)).into()
}

/// `a + b`, with the lowest bit set if that is inexact, so that narrowing it rounds only once.
#[inline(always)]
fn sum_rounded_to_odd(a: f64, b: f64) -> f64 {
    let sum = a + b;
    let from_b = sum - a;
    let error = (a - (sum - from_b)) + (b - from_b);
    if error.abs() > 0.0 {
        let overshot = (error < 0.0) != (sum < 0.0);
        f64::from_bits((sum.to_bits() - u64::from(overshot)) | 1)
    } else {
        sum
    }
}

/// The nearest single, or the next towards zero, and the flags that it raises.
#[inline(always)]
fn narrow(exact: f64, truncate: bool) -> (u32, u32) {
    let nearest = exact as f32;
    let too_far = truncate && f64::from(nearest).abs() > exact.abs();
    let bits = nearest.to_bits() - u32::from(too_far);
    if bits & INFINITY == 0 {
        return (bits & SIGN, if exact == 0.0 { 0 } else { status::BUS });
    }
    let limit = 2.0 * f64::from(f32::from_bits(0x7F00_0000));
    let overflows = exact.is_finite() && (bits & !SIGN == INFINITY || exact.abs() >= limit);
    (bits, if overflows { status::BV | status::BVS } else { 0 })
}

impl Cpu {
    /// A two-operand instruction. Both closures take rd, rn and rm.
    #[inline(always)]
    pub(super) fn fpu(
        &mut self,
        op: &Op,
        integer: impl Fn(u32, u32, u32) -> u32,
        terms: impl Fn(f64, f64, f64) -> (f64, f64),
    ) {
        let (d, n, m) = (self.get(op.rd), self.get(op.rn), self.get(op.rm));
        if self.config & config::INTEGER_MODE != 0 {
            return self.fpu_result(op.rd, integer(d, n, m), 0);
        }
        let (a, b) = terms(widen(d), widen(n), widen(m));
        let exact = sum_rounded_to_odd(a, b);
        let (bits, flags) = if exact.is_nan() {
            let accumulates = matches!(op.kind, Kind::FpuMulAdd | Kind::FpuMulSub);
            let sign =
                if accumulates && is_nan(d) || is_nan(n) || is_nan(m) { (n ^ m) & SIGN } else { 0 };
            (QUIET_NAN | sign, status::BIS)
        } else {
            narrow(exact, self.config & config::TRUNCATE != 0)
        };
        self.fpu_result(op.rd, bits, flags);
    }

    pub(super) fn fpu_unary(&mut self, op: &Op) -> Flow {
        if self.config & config::INTEGER_MODE != 0 {
            return Flow::Refused;
        }
        let n = self.get(op.rn);
        let truncate = self.config & config::TRUNCATE != 0;
        let (bits, flags) = match op.kind {
            Kind::Float => narrow((n as i32).into(), truncate),
            Kind::Fix if is_nan(n) => (u32::MAX, status::BIS),
            Kind::Fix if truncate => (widen(n) as i32 as u32, 0),
            Kind::Fix => (widen(n).round_ties_even() as i32 as u32, 0),
            _ if is_nan(n) => (QUIET_NAN, status::BIS),
            _ => (flush(n) & !SIGN, 0),
        };
        self.fpu_result(op.rd, bits, flags);
        if op.kind == Kind::Fix && bits == SIGN {
            self.status &= !status::BZ;
        }
        Flow::Next
    }

    #[inline(always)]
    fn fpu_result(&mut self, rd: u8, bits: u32, raised: u32) {
        self.set(rd, bits);
        // BZ ignores bit 31 in integer mode too.
        let zero = u32::from(bits & !SIGN == 0) * status::BZ;
        let negative = (bits >> 31) * status::BN;
        self.status &= !(status::BZ | status::BN | status::BV);
        self.status |= zero | negative | raised;
        if raised != 0 {
            self.raise_if_enabled(raised);
        }
    }

    #[cold]
    fn raise_if_enabled(&mut self, raised: u32) {
        let enabled = |flag, enable| raised & flag != 0 && self.config & enable != 0;
        if enabled(status::BIS, config::INVALID_EXCEPTION)
            || enabled(status::BVS, config::OVERFLOW_EXCEPTION)
            || enabled(status::BUS, config::UNDERFLOW_EXCEPTION)
        {
            self.raise(Exception::Fpu);
        }
    }
}
