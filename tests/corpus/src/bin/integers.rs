#![no_std]
#![no_main]

corpus::program!(integers::run);
