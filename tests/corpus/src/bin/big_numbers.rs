#![no_std]
#![no_main]

corpus::program!(crates::numbers);
