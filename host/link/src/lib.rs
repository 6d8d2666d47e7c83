//! Translates a linked RV32 program into an Epiphany ELF.
