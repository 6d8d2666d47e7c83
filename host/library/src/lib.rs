//! Loads and runs Epiphany programs, relays their prints and collects their results.
