//! Epiphany-III instructions: encode, decode, assemble, disassemble.
//!
//! ```
//! use eshmem_isa::{Instruction, Register, Width};
//!
//! let add = Instruction::AddImmediate { rd: Register::new(1), rn: Register::new(2), value: -4 };
//! let encoded = add.encode()?;
//! assert_eq!((encoded.bits, encoded.width), (0x2A13, Width::Short));
//! assert_eq!(Instruction::decode(0x2A13), Some(add));
//! # Ok::<(), eshmem_isa::EncodeError>(())
//! ```

pub mod assembler;
mod disassembler;
mod effects;
mod encoding;
mod form;
mod instruction;
mod register;
mod special;

pub use assembler::{Assembly, AssemblyError, assemble};
pub use disassembler::{Disassembled, disassemble};
pub use effects::{Flags, IssueClass};
pub use encoding::{EncodeError, Encoded, Width};
pub use instruction::{Address, AluOp, Condition, Control, FpuOp, FpuUnaryOp, Instruction};
pub use instruction::{Shift, Size};
pub use register::{Register, RegisterSet};
pub use special::Special;

/// The `e_machine` of an Epiphany ELF file.
pub const ELF_MACHINE: u16 = 0x1223;
