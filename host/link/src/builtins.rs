//! What the chip lacks, as assembly routines that a program gets only if it needs them.

use crate::{
    ir::{FunctionId, Mode},
    routine::Routine,
};

macro_rules! builtins {
    ($($variant:ident = $name:literal, $($prefix:literal +)? [$($file:literal),+];)*) => {
        /// A routine that takes its arguments from r0 up.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Builtin { $($variant,)* }

        impl Builtin {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its symbol.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            fn text(self) -> &'static str {
                match self {
                    $(Self::$variant => concat!(
                        $($prefix, "\n",)? $(include_str!(concat!("../routines/", $file, ".s"))),+
                    ),)*
                }
            }
        }
    };
}

builtins! {
    Divide = "__eshmem_divide", ["divide"];
    Remainder = "__eshmem_divide", ["divide"];
    DivideUnsigned = "__eshmem_divide_unsigned", ["divide-unsigned"];
    RemainderUnsigned = "__eshmem_divide_unsigned", ["divide-unsigned"];
    MultiplyHigh = "__eshmem_multiply_high", ["multiply-high"];
    FloatDivide = "__eshmem_float_divide", ["float-divide"];
    FloatSquareRoot = "__eshmem_float_square_root", ["float-square-root"];
    FloatLess = "__eshmem_float_less", ["float-order", "float-less"];
    FloatLessOrEqual = "__eshmem_float_less_or_equal", ["float-order", "float-less-or-equal"];
    FloatEqual = "__eshmem_float_equal", ["float-order", "float-equal"];
    FloatMinimum = "__eshmem_float_minimum", "flip = 0" + ["float-extreme"];
    FloatMaximum = "__eshmem_float_maximum", "flip = -1" + ["float-extreme"];
    FloatClass = "__eshmem_float_class", ["float-class"];
    FloatToUnsigned = "__eshmem_float_to_unsigned", ["float-to-unsigned"];
    FloatRound = "__eshmem_float_round", ["float-round"];
    Memcpy = "memcpy", ["memcpy"];
    Memmove = "memmove", ["memmove"];
    Memset = "memset", ["memset"];
    Memcmp = "memcmp", ["memcmp"];
}

impl Builtin {
    /// The builtin that stands in for the compiler's library function of this name.
    pub fn replacing(name: &str) -> Option<Self> {
        let name = if name == "bcmp" { "memcmp" } else { name };
        Self::ALL.iter().copied().find(|builtin| builtin.name() == name)
    }

    /// The function that computes it. A division leaves the remainder too.
    pub fn id(self) -> FunctionId {
        self as FunctionId - self.result() as FunctionId
    }

    /// The number of the register that holds the result.
    pub fn result(self) -> u32 {
        matches!(self, Self::Remainder | Self::RemainderUnsigned).into()
    }

    pub fn mode(self) -> Option<Mode> {
        (self == Self::MultiplyHigh).then_some(Mode::Integer)
    }

    pub fn routine(self) -> Result<Routine, String> {
        let builtin = match self {
            Self::Divide | Self::Remainder => Some(Self::DivideUnsigned),
            Self::Memmove => Some(Self::Memcpy),
            _ => None,
        };
        Routine::new(self.text(), Vec::new(), builtin)
    }
}
