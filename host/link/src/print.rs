//! The IR as text, for dumps and for the tests of passes. `docs/link-stage.md` has an example.

use std::fmt::{self, Display, Formatter};

use crate::{
    ir::{Base, Body, Call, Callee, Frame, Indexing, Inst, Mode, Op, Operand, Reg},
    program,
    registers::{Mask, members, rv32},
};

/// A body's blocks, as they lie in memory.
pub struct Listing<'a> {
    pub body: &'a Body,
    /// With the functions' names, each line has a comment: its RV32 address, and what it calls.
    pub names: Option<&'a [String]>,
}

impl Display for Listing<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "form {}", lowercase(self.body.form))?;
        let Frame { size, ref save_area, is_dynamic, is_pinned, .. } = self.body.frame;
        if size != 0 || is_dynamic || is_pinned {
            let dynamic = if is_dynamic { " dynamic" } else { "" };
            let pinned = if is_pinned { " pinned" } else { "" };
            writeln!(f, "frame {size} saves {save_area:?}{dynamic}{pinned}")?;
        }
        for &id in &self.body.order {
            let block = &self.body.blocks[id];
            let label = block.label.map(|label| format!(" label {label:#x}")).unwrap_or_default();
            let unrolled = if block.is_unrolled { " unrolled" } else { "" };
            let scheduled = if block.is_scheduled { " scheduled" } else { "" };
            writeln!(f, "b{id}:{label}{unrolled}{scheduled}")?;
            for (index, inst) in block.insts.iter().enumerate() {
                let mut line = format!("    {inst}");
                if index + 1 == block.insts.len() && !block.successors.is_empty() {
                    line +=
                        &format!(" -> {}", list(block.successors.iter().map(|s| format!("b{s}"))));
                }
                if let Some(names) = self.names {
                    let callee = program::callee(inst.op).map_or("", |id| &names[id]);
                    line = format!("{line:<55} ; {:#x} {callee}", inst.origin);
                }
                writeln!(f, "{}", line.trim_end())?;
            }
        }
        Ok(())
    }
}

fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

pub fn lowercase(variant: impl fmt::Debug) -> String {
    format!("{variant:?}").to_lowercase()
}

impl Display for Inst {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if !self.defs.is_empty() {
            write!(f, "{} = ", list(&self.defs))?;
        }
        if self.is_free {
            f.write_str("free ")?;
        }
        write!(f, "{}{}{}", self.op, if self.args.is_empty() { "" } else { " " }, list(&self.args))
    }
}

impl Display for Reg {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match *self {
            Self::SP => f.write_str("sp"),
            Self::LR => f.write_str("lr"),
            Self(number) => write!(f, "{}{number}", if self.is_physical() { 'r' } else { 'v' }),
        }
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match *self {
            Self::Reg(register) => register.fmt(f),
            Self::Int(value @ -0xffff..=0xffff) => write!(f, "{value}"),
            Self::Int(value) => write!(f, "{value:#x}"),
            Self::Address(Base::Code(address), offset) => write!(f, "@code{address:#x}{offset:+}"),
            Self::Address(Base::Section(index), offset) => write!(f, "@section{index}{offset:+}"),
            Self::Address(Base::Constant(at), offset) => write!(f, "@constant{at}{offset:+}"),
            Self::Address(Base::Start(id), offset) => write!(f, "@start{id}{offset:+}"),
            Self::Address(Base::End(id), offset) => write!(f, "@end{id}{offset:+}"),
            Self::Address(base, offset) => write!(f, "@{}{offset:+}", lowercase(base)),
        }
    }
}

/// The RV32 registers of a mask, each after a dot.
fn carried(mask: Mask) -> String {
    members(mask).map(|number| format!(".{}", rv32::name(number))).collect()
}

impl Display for Call {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.callee {
            Callee::Direct(id) => write!(f, "f{id}")?,
            Callee::Indirect => f.write_str("pointer")?,
        }
        write!(f, "{}", carried(self.inputs))?;
        if self.outputs != 0 { write!(f, ".gives{}", carried(self.outputs)) } else { Ok(()) }
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let post = |indexing| if indexing == Indexing::PostModify { ".post" } else { "" };
        match *self {
            Self::Enter(mask) => write!(f, "enter{}", carried(mask)),
            Self::Trap(mask) => write!(f, "trap{}", carried(mask)),
            Self::Return(mask) => write!(f, "return{}", carried(mask)),
            Self::Call(call) => write!(f, "call.{call}"),
            Self::TailCall(call) => write!(f, "tailcall.{call}"),
            Self::Alu(op) => f.write_str(op.name()),
            Self::Fpu(op, Mode::Integer) => write!(f, "i{}", op.name()),
            Self::Fpu(op, _) => write!(f, "f{}", op.name()),
            Self::SignExtend(bits) => write!(f, "signextend.{bits}"),
            Self::Select(condition) => write!(f, "select.{}", condition.name()),
            Self::MoveIf(condition) => write!(f, "moveif.{}", condition.name()),
            Self::Branch(condition) => write!(f, "branch.{}", condition.name()),
            Self::Builtin(builtin) => write!(f, "builtin.{}", lowercase(builtin)),
            Self::Load(size, indexing) => write!(f, "load.{}{}", lowercase(size), post(indexing)),
            Self::Store(size, indexing) => write!(f, "store.{}{}", lowercase(size), post(indexing)),
            Self::ReadSpecial(special) => write!(f, "movfs.{special:?}"),
            Self::WriteSpecial(special) => write!(f, "movts.{special:?}"),
            Self::Control(control) => f.write_str(control.name()),
            Self::SetMode(mode) => write!(f, "setmode.{}", lowercase(mode)),
            Self::Probe(call) => write!(f, "probe.{call}"),
            Self::Assembly(piece) => write!(f, "assembly.{:#x}", piece.address),
            Self::Spill(slot) => write!(f, "spill.{slot}"),
            Self::Reload(slot) => write!(f, "reload.{slot}"),
            op => f.write_str(&lowercase(op)),
        }
    }
}
