#![no_std]
#![no_main]

corpus::program!(language::run);
