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
    FloatDivide = "__eshmem_float_divide", ["float-divide-estimate", "float-divide"];
    FloatSquareRoot = "__eshmem_float_square_root",
        ["float-square-root-estimate", "float-square-root"];
    FloatLess = "__eshmem_float_less", ["float-order", "float-less"];
    FloatLessOrEqual = "__eshmem_float_less_or_equal", ["float-order", "float-less-or-equal"];
    FloatEqual = "__eshmem_float_equal", ["float-order", "float-equal"];
    FloatMinimum = "__eshmem_float_minimum", "flip = 0" + ["float-extreme"];
    FloatMaximum = "__eshmem_float_maximum", "flip = -1" + ["float-extreme"];
    FloatClass = "__eshmem_float_class", ["float-class"];
    FloatToUnsigned = "__eshmem_float_to_unsigned", ["float-to-unsigned"];
    FloatRound = "__eshmem_float_round", ["float-round"];
    DoublePack = "__eshmem_double_pack", ["double-pack"];
    DoubleAdd = "__adddf3", ["double-add"];
    DoubleSubtract = "__subdf3", ["double-subtract"];
    DoubleMultiply = "__muldf3", "multiplies = 1" + ["double-operands", "double-multiply"];
    DoubleDivide = "__divdf3", "multiplies = 0" + ["double-operands", "double-divide"];
    DoubleLess = "__ltdf2", "unordered = 1" + ["double-compare"];
    DoubleGreater = "__gtdf2", "unordered = -1" + ["double-compare"];
    UnsignedToDouble = "__floatunsidf", ["unsigned-to-double"];
    SignedToDouble = "__floatsidf", ["signed-to-double"];
    Memcpy = "memcpy", ["memcpy"];
    Memmove = "memmove", ["memmove"];
    Memset = "memset", ["memset"];
    Memcmp = "memcmp", ["memcmp"];
}

impl Builtin {
    /// The builtin that stands in for the compiler's library function of this name.
    pub fn replacing(name: &str) -> Option<Self> {
        let name = match name {
            "bcmp" => "memcmp",
            "__ledf2" | "__eqdf2" | "__nedf2" => "__ltdf2",
            "__gedf2" => "__gtdf2",
            _ => name,
        };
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

    pub fn divides(self) -> bool {
        matches!(
            self,
            Self::Divide | Self::Remainder | Self::DivideUnsigned | Self::RemainderUnsigned
        )
    }

    pub fn mode(self) -> Option<Mode> {
        match self {
            Self::MultiplyHigh => Some(Mode::Integer),
            Self::FloatDivide | Self::FloatSquareRoot => Some(Mode::Float),
            _ => None,
        }
    }

    /// Some have a bigger form that `is_fast`.
    pub fn routine(self, is_fast: bool) -> Result<Routine, String> {
        let builtin = match self {
            Self::Divide | Self::Remainder => Some(Self::DivideUnsigned),
            Self::DoubleAdd | Self::DoubleMultiply | Self::DoubleDivide => Some(Self::DoublePack),
            Self::DoubleSubtract => Some(Self::DoubleAdd),
            Self::SignedToDouble => Some(Self::UnsignedToDouble),
            Self::Memmove => Some(Self::Memcpy),
            _ => None,
        };
        Routine::new(
            &format!("is_fast = {}\n{}", u8::from(is_fast), self.text()),
            Vec::new(),
            builtin,
        )
    }
}
