#![no_std]
#![no_main]

corpus::program!(crates::hash_and_sort);
