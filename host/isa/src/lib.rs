//! Epiphany-III instructions: encode, decode, assemble, disassemble.
