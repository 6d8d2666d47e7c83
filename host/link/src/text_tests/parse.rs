//! Reads what `print.rs` writes. Bad text panics, since only tests have any.

use eshmem_isa::{AluOp, Condition, Control, FpuOp, Size, Special};

use crate::{
    builtins::Builtin,
    ir::{Base, Block, Body, Call, Callee, Form, Indexing, Inst, Mode, Op, Operand, Reg},
    print::lowercase,
    registers::{Mask, rv32},
};

pub fn body(text: &str) -> Body {
    let mut body = Body::default();
    for line in text.lines().map(|line| line.split(';').next().unwrap().replace(',', " ")) {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [] => {}
            ["form", name] => {
                let forms = [Form::Lifted, Form::Selected, Form::Allocated, Form::Final];
                body.form = forms.into_iter().find(|&form| lowercase(form) == name).unwrap();
            }
            ["frame", size, "saves", area, ref marks @ ..] => {
                let (frame, (start, end)) = (&mut body.frame, area.split_once("..").unwrap());
                (frame.size, frame.save_area) = (number(size), number(start)..number(end));
                frame.is_dynamic = marks.contains(&"dynamic");
                frame.is_pinned = marks.contains(&"pinned");
            }
            [name, ref marks @ ..] if name.ends_with(':') => {
                let id = number(&name[1..name.len() - 1]) as usize;
                body.blocks.resize(body.blocks.len().max(id + 1), Block::default());
                let block = &mut body.blocks[id];
                block.label = marks.strip_prefix(&["label"]).map(|rest| number(rest[0]) as u32);
                block.is_unrolled = marks.contains(&"unrolled");
                block.is_scheduled = marks.contains(&"scheduled");
                body.order.push(id);
            }
            ref words => {
                let block = &mut body.blocks[*body.order.last().unwrap()];
                let mut parts = words.split(|&word| word == "->");
                block.insts.push(inst(parts.next().unwrap()));
                block.successors =
                    parts.flatten().map(|name| number(&name[1..]) as usize).collect();
            }
        }
    }
    body.register_count = body.insts().flat_map(Inst::registers).fold(64, |n, r| n.max(r.0 + 1));
    body
}

fn inst(words: &[&str]) -> Inst {
    let at = words.iter().position(|&word| word == "=");
    let (defs, rest) = at.map_or((&[][..], words), |at| (&words[..at], &words[at + 1..]));
    let defs: Vec<Reg> = defs.iter().map(|word| operand(word).reg().unwrap()).collect();
    let (is_free, rest) = rest.strip_prefix(&["free"]).map_or((false, rest), |rest| (true, rest));
    let args: Vec<Operand> = rest[1..].iter().map(|word| operand(word)).collect();
    Inst { is_free, ..Inst::new(op(rest[0]), &defs, &args, 0) }
}

fn number(text: &str) -> i32 {
    let hexadecimal = text.strip_prefix("0x").map(|digits| i64::from_str_radix(digits, 16));
    hexadecimal.unwrap_or_else(|| text.parse()).unwrap_or_else(|_| panic!("`{text}`?")) as i32
}

fn operand(text: &str) -> Operand {
    let (base, offset) = text.split_at(text.rfind(['+', '-']).unwrap_or(0));
    match text {
        "sp" => Reg::SP.into(),
        "lr" => Reg::LR.into(),
        _ if let Some(digits) = text.strip_prefix(['r', 'v']) => Reg(number(digits) as u32).into(),
        _ if let Some(address) = base.strip_prefix("@code") => {
            Operand::Address(Base::Code(number(address) as u32), number(offset))
        }
        _ if let Some(index) = base.strip_prefix("@section") => {
            Operand::Address(Base::Section(number(index) as usize), number(offset))
        }
        _ => Operand::Int(number(text)),
    }
}

/// Whichever operation prints as `text`, of all that its parts could make.
fn op(text: &str) -> Op {
    use Op::*;
    let mask = |text: &str| -> Mask {
        let is_named = |&number: &u32| text.split('.').any(|part| part == rv32::name(number));
        (0..64).filter(is_named).map(|number| 1 << number).sum()
    };
    let detail = text.split('.').nth(1).unwrap_or_default();
    let count: Option<u32> = detail.trim_start_matches('f').parse().ok();
    let (inputs, outputs) = text.split_once(".gives").unwrap_or((text, ""));
    let (inputs, outputs) = (mask(inputs), mask(outputs));
    let callee = count.map_or(Callee::Indirect, |id| Callee::Direct(id as usize));
    let call = self::Call { callee, inputs, outputs };

    let mut ops = vec![Enter(inputs), Trap(inputs), Return(inputs), Call(call), TailCall(call)];
    ops.extend([Undefined, Move, IntToFloat, FloatToInt, TestSet, Fence]);
    ops.extend([Jump, JumpTable, Unreachable]);
    ops.extend(
        count.iter().flat_map(|&n| [SignExtend(n as u8), Probe(n as u8), Spill(n), Reload(n)]),
    );
    ops.extend(Special::from_name(detail).iter().flat_map(|&s| [ReadSpecial(s), WriteSpecial(s)]));
    ops.extend(AluOp::ALL.iter().map(|&op| Alu(op)));
    ops.extend(self::Control::ALL.iter().map(|&control| Control(control)));
    ops.extend(self::Builtin::ALL.iter().map(|&builtin| Builtin(builtin)));
    ops.extend(Condition::ALL.iter().flat_map(|&c| [Select(c), MoveIf(c), Branch(c)]));
    for mode in [Mode::Float, Mode::Integer, Mode::Truncate] {
        ops.extend(FpuOp::ALL.iter().map(|&op| Fpu(op, mode)).chain([SetMode(mode)]));
    }
    for how in [Indexing::Offset, Indexing::PostModify] {
        ops.extend(Size::ALL.iter().flat_map(|&size| [Load(size, how), Store(size, how)]));
    }
    ops.into_iter().find(|op| op.to_string() == text).unwrap_or_else(|| panic!("`{text}`?"))
}
