//! What the program's handles point to. Nothing here communicates.

pub mod attribute;
pub mod comm;
pub mod datatype;
pub mod grid;
pub mod group;
pub mod handler;
pub mod info;
pub mod name;
pub mod operator;
pub mod status;
pub mod window;
