//! Tells Epiphany assembly from RV32's, which a program that is not the eSDK's may also have.

/// The mnemonics of RV32's assembler that have no dot in them.
const RV32: &str = "lui auipc jal jalr j jr ret call tail jump beq bne blt bge bltu bgeu bgt ble \
    bgtu bleu beqz bnez blez bgez bltz bgtz lb lh lw lbu lhu sb sh sw flw fsw li la lla mv not neg \
    add addi sub and andi or ori xor xori sll slli srl srli sra srai slt slti sltu sltiu seqz snez \
    sltz sgtz sgt sgtu mul mulh mulhsu mulhu div divu rem remu nop fence pause ecall ebreak unimp \
    wfi mret csrr csrw csrs csrc csrwi csrsi csrci csrrw csrrs csrrc csrrwi csrrsi csrrci rdcycle \
    rdcycleh rdtime rdtimeh rdinstret rdinstreth frcsr fscsr frrm fsrm fsrmi frflags fsflags";

/// Where the two read alike, as `nop` does, the eSDK's programs mean the Epiphany's. Text with no
/// instruction is nobody's, unless it `is_in_code`.
pub fn is_epiphany(text: &str, is_esdk: bool, is_in_code: bool) -> bool {
    let text = without_comments(text);
    let statements = Vec::from_iter(text.split(['\n', ';']).filter_map(mnemonic_and_operands));
    if statements.iter().any(|(mnemonic, _)| mnemonic == ".insn") {
        return false;
    }
    let is_macro = |name: &str| {
        let is_named = |operands: &str| operands.split([' ', '\t', ',']).next() == Some(name);
        statements.iter().any(|(mnemonic, operands)| mnemonic == ".macro" && is_named(operands))
    };
    let mut instructions = statements.iter().filter(|(mnemonic, _)| !mnemonic.starts_with('.'));
    match is_esdk {
        true => instructions.next().is_some() || (is_in_code && !statements.is_empty()),
        false => instructions.any(|(name, operands)| !is_macro(name) && !is_rv32(name, operands)),
    }
}

fn is_rv32(mnemonic: &str, operands: &str) -> bool {
    let is_known = RV32.split(' ').any(|known| known == mnemonic)
        || (mnemonic.contains('.') && !mnemonic.ends_with(".l"));
    // There, `#` starts a comment.
    let operands =
        Vec::from_iter(operands.split('#').next().unwrap_or_default().split(',').map(str::trim));
    let is_epiphanys = match (mnemonic, &operands[..]) {
        ("sub", [.., last]) if last.starts_with(|it: char| it.is_ascii_digit() || it == '-') => {
            true
        }
        (_, [_]) if mnemonic.starts_with('b') => true,
        (_, [_, .., ""]) => true,
        _ => operands.iter().any(|operand| names_register(operand)),
    };
    is_known && !is_epiphanys
}

/// Whether it is one of r0 to r63.
pub fn names_register(name: &str) -> bool {
    name.starts_with(['r', 'R']) && eshmem_isa::Register::from_name(name).is_some()
}

/// Nothing for a statement that has only labels, an assignment or a comment.
fn mnemonic_and_operands(statement: &str) -> Option<(String, &str)> {
    let mut rest = statement.trim();
    while let Some((_, after)) =
        rest.split_once(':').filter(|(label, _)| !label.contains([' ', '\t']))
    {
        rest = after.trim();
    }
    let (mnemonic, operands) = rest.split_once([' ', '\t']).unwrap_or((rest, ""));
    let is_assignment = mnemonic.contains('=') || operands.trim().starts_with('=');
    let is_instruction = !mnemonic.is_empty() && !mnemonic.starts_with('#') && !is_assignment;
    is_instruction.then(|| (mnemonic.to_ascii_lowercase(), operands.trim()))
}

/// Without the comments that both assemblers have, and those that fill a line.
fn without_comments(text: &str) -> String {
    let mut parts = text.trim_start_matches('\u{feff}').split("/*");
    let first = parts.next().unwrap_or_default();
    let rest = parts.map(|part| part.split_once("*/").map_or("", |(_, after)| after));
    let text = String::from_iter([first].into_iter().chain(rest));
    let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    Vec::from_iter(lines.map(|line| line.split("//").next().unwrap_or_default())).join("\n")
}

#[cfg(test)]
mod tests {
    use super::is_epiphany;

    #[test]
    fn the_dialects_are_told_apart() {
        let either = ["nop", "add %0, %1, %2", "jr %0"];
        let rv32 = [
            "",
            "# a note",
            "1: addi %0, %0, -1; bnez %0, 1b # count",
            "fadd.s %0, %1, %2",
            "lw %0, 4(%1)",
        ];
        let epiphany = [
            "IDLE",
            "add %0, %1, #1",
            "sub %0, %1, 60",
            "add r0, r0, r1",
            "1: beq 1b",
            "fadd.l %0, %1, %2",
            "frob",
        ];
        for text in either {
            assert!(is_epiphany(text, true, true) && !is_epiphany(text, false, true), "{text}");
        }
        rv32.iter().for_each(|text| assert!(!is_epiphany(text, false, true), "{text}"));
        epiphany.iter().for_each(|text| assert!(is_epiphany(text, false, true), "{text}"));
        assert!(!is_epiphany(".insn i 0x0b, 3, x0, x0, 2", true, true));
    }
}
