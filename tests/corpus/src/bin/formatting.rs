#![no_std]
#![no_main]

corpus::program!(formatting::run);
