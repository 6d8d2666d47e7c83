//! A cycle-level emulator of the Epiphany-III mesh.
