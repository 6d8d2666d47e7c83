#![no_std]
#![no_main]

corpus::program!(floats::run);
