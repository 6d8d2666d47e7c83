//! Finds the variables that lie in frames, so that the checker knows where a buffer there ends.

use std::collections::BTreeMap;
use std::ops::Range;

use addr2line::gimli::{
    self, AttributeValue, DebuggingInformationEntry, Dwarf, EndianSlice, EntriesTreeNode,
    Expression, LittleEndian, Operation, Register, UnitRef,
};
use eshmem_source_map::Local;

use crate::ir;

type Bytes<'a> = EndianSlice<'a, LittleEndian>;
type Entry<'a, 'unit> = DebuggingInformationEntry<'unit, 'unit, Bytes<'a>>;

const STACK_POINTER: Register = Register(2);
const FRAME_POINTER: Register = Register(8);
/// More typedefs, qualifiers and array dimensions than a real type has.
const DEEPEST_TYPE: usize = 32;

/// Where a variable starts.
#[derive(Clone, Copy, PartialEq)]
enum Offset {
    FromBottom(i64),
    FromTop(i64),
}

pub struct Variable {
    pub name: String,
    offset: Offset,
    pub size: u32,
    /// The RV32 addresses at which it is in scope. Elsewhere another may have its place.
    scope: Vec<Range<u64>>,
}

impl Variable {
    /// Its place in the translated frame. `sites` are addresses, each with its RV32 origin.
    pub fn placed(&self, frame: &ir::Frame, sites: &[(u32, u32)]) -> Option<Local> {
        // Locals keep their distance from the bottom. Only a pinned frame keeps its size too.
        let offset = match self.offset {
            _ if frame.is_dynamic => return None,
            Offset::FromBottom(offset) => offset,
            Offset::FromTop(offset) => frame.is_pinned.then(|| i64::from(frame.size) + offset)?,
        };
        let is_in_scope = |origin: u32| self.scope.iter().any(|it| it.contains(&origin.into()));
        let sites = sites.iter().filter(|&&(_, origin)| is_in_scope(origin));
        let sites = sites.map(|&(address, _)| address).collect();
        Some(Local {
            name: self.name.clone(),
            offset: offset.try_into().ok()?,
            size: self.size,
            sites,
        })
    }
}

/// The variables of each function, by its RV32 address. Unreadable debug data gives fewer.
pub fn read(dwarf: &Dwarf<Bytes>) -> BTreeMap<u32, Vec<Variable>> {
    let (mut found, mut headers) = (BTreeMap::new(), dwarf.units());
    while let Ok(Some(header)) = headers.next() {
        let Ok(unit) = dwarf.unit(header) else { continue };
        let mut reader = Reader { unit: unit.unit_ref(dwarf), found: &mut found };
        let Ok(mut tree) = unit.entries_tree(None) else { continue };
        let _ = tree.root().and_then(|root| reader.visit(root, None, &[]));
    }
    found
}

/// The function that an entry lies in.
#[derive(Clone, Copy)]
struct Frame {
    function: u32,
    base: Register,
}

struct Reader<'a, 'b> {
    unit: UnitRef<'b, Bytes<'a>>,
    found: &'b mut BTreeMap<u32, Vec<Variable>>,
}

impl<'a> Reader<'a, '_> {
    fn visit(
        &mut self,
        node: EntriesTreeNode<Bytes<'a>>,
        mut frame: Option<Frame>,
        scope: &[Range<u64>],
    ) -> gimli::Result<()> {
        let entry = node.entry();
        let mut inner = Vec::new();
        match (entry.tag(), frame) {
            (gimli::DW_TAG_compile_unit, _) => {
                // The runtime's Rust has line tables alone, and is most of the data.
                let language = entry.attr_value(gimli::DW_AT_language)?;
                if language == Some(AttributeValue::Language(gimli::DW_LANG_Rust)) {
                    return Ok(());
                }
            }
            (gimli::DW_TAG_variable, Some(frame)) => {
                if let Some(variable) = self.variable(entry, frame, scope) {
                    self.found.entry(frame.function).or_default().push(variable);
                }
                return Ok(());
            }
            _ => {
                let mut ranges = self.unit.die_ranges(entry)?;
                while let Some(range) = ranges.next()? {
                    inner.push(range.begin..range.end);
                }
            }
        }
        if entry.tag() == gimli::DW_TAG_subprogram {
            let base = entry.attr_value(gimli::DW_AT_frame_base)?.and_then(|it| it.exprloc_value());
            frame = match (inner.first(), base.and_then(|base| self.only_operation(base))) {
                (Some(code), Some(Operation::Register { register })) => {
                    Some(Frame { function: code.start as u32, base: register })
                }
                _ => return Ok(()),
            };
        }
        let mut children = node.children();
        while let Some(child) = children.next()? {
            self.visit(child, frame, &inner)?;
        }
        Ok(())
    }

    fn variable(
        &self,
        entry: &Entry<'a, '_>,
        frame: Frame,
        scope: &[Range<u64>],
    ) -> Option<Variable> {
        let location = entry.attr_value(gimli::DW_AT_location).ok()??;
        let offset = match location.exprloc_value() {
            Some(expression) => self.offset(expression, frame),
            None => {
                let mut list = self.unit.attr_locations(location).ok()??;
                std::iter::from_fn(|| list.next().ok()?).find_map(|it| self.offset(it.data, frame))
            }
        }?;
        let origin = self.referred(entry, gimli::DW_AT_abstract_origin);
        let declared = origin.as_ref().unwrap_or(entry);
        let name = self.unit.attr_string(declared.attr_value(gimli::DW_AT_name).ok()??).ok()?;
        let size = self.size(&self.referred(declared, gimli::DW_AT_type)?, DEEPEST_TYPE)?;
        let name = name.to_string_lossy().into_owned();
        Some(Variable { name, offset, size: size.try_into().ok()?, scope: scope.to_vec() })
    }

    fn only_operation(&self, expression: Expression<Bytes<'a>>) -> Option<Operation<Bytes<'a>>> {
        let mut operations = expression.operations(self.unit.encoding());
        operations.next().ok()?.filter(|_| matches!(operations.next(), Ok(None)))
    }

    /// Where the expression puts a whole variable, if that is in the frame.
    fn offset(&self, expression: Expression<Bytes<'a>>, frame: Frame) -> Option<Offset> {
        let (register, offset) = match self.only_operation(expression)? {
            Operation::FrameOffset { offset } => (frame.base, offset),
            Operation::RegisterOffset { register, offset, .. } => (register, offset),
            _ => return None,
        };
        match register {
            STACK_POINTER => Some(Offset::FromBottom(offset)),
            FRAME_POINTER if frame.base == register => Some(Offset::FromTop(offset)),
            _ => None,
        }
    }

    fn referred(&self, entry: &Entry<'a, '_>, name: gimli::DwAt) -> Option<Entry<'a, '_>> {
        let AttributeValue::UnitRef(offset) = entry.attr_value(name).ok()?? else { return None };
        self.unit.unit.entry(offset).ok()
    }

    fn size(&self, kind: &Entry<'a, '_>, depth_left: usize) -> Option<u64> {
        let number = |entry: &Entry, name| entry.attr_value(name).ok()??.udata_value();
        let inner =
            || self.size(&self.referred(kind, gimli::DW_AT_type)?, depth_left.checked_sub(1)?);
        match kind.tag() {
            gimli::DW_TAG_pointer_type | gimli::DW_TAG_reference_type => Some(4),
            gimli::DW_TAG_array_type => {
                let (mut size, mut tree) =
                    (inner()?, self.unit.entries_tree(Some(kind.offset())).ok()?);
                let mut dimensions = tree.root().ok()?.children();
                while let Some(dimension) = dimensions.next().ok()? {
                    size = size.checked_mul(number(dimension.entry(), gimli::DW_AT_count)?)?;
                }
                Some(size)
            }
            _ => number(kind, gimli::DW_AT_byte_size).or_else(inner),
        }
    }
}
