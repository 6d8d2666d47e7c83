//! The whole program: its functions, and how they refer to one another.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    LinkError,
    builtins::Builtin,
    flow,
    image::{Memory, demangle},
    ir::{Base, Body, Callee, FunctionId, Op, Operand},
    routine::Routine,
};

pub enum Code {
    /// Nothing has reached the function yet.
    Unread,
    Compiled(Body),
    Routine(Routine),
}

pub struct Function {
    /// Its symbol.
    pub name: String,
    /// Where it lies in the RV32 link. A builtin lies nowhere.
    pub span: std::ops::Range<u32>,
    /// What its address must be a multiple of.
    pub alignment: u32,
    pub is_global: bool,
    pub memory: Memory,
    pub code: Code,
}

impl Function {
    pub fn body(&self) -> Option<&Body> {
        if let Code::Compiled(body) = &self.code { Some(body) } else { None }
    }

    pub fn body_mut(&mut self) -> Option<&mut Body> {
        if let Code::Compiled(body) = &mut self.code { Some(body) } else { None }
    }

    pub fn routine(&self) -> Option<&Routine> {
        if let Code::Routine(routine) = &self.code { Some(routine) } else { None }
    }

    pub fn error(&self, reason: String) -> LinkError {
        LinkError::Untranslatable { function: demangle(&self.name), reason }
    }
}

pub struct Program {
    /// The builtins, in the order of [`Builtin::ALL`], and then the link's functions.
    pub functions: Vec<Function>,
    /// Functions by their first RV32 address.
    pub starts: BTreeMap<u32, FunctionId>,
    /// What each interrupt vector leads to.
    pub vectors: [Option<FunctionId>; 10],
    /// The functions that data points to.
    pub in_data: BTreeSet<FunctionId>,
    /// The RV32 addresses of the words that make up jump tables, with their functions.
    pub table_entries: BTreeMap<u32, FunctionId>,
    /// The RV32 addresses of the words that hold one label less another, with those labels.
    pub label_differences: BTreeMap<u32, (u32, u32)>,
    /// The texts of inline assembly, by their RV32 addresses.
    pub pieces: BTreeMap<u32, Routine>,
}

impl Program {
    /// The function that starts at a constant address.
    pub fn function_at(&self, operand: Operand) -> Option<FunctionId> {
        let Operand::Address(Base::Code(address), _) = operand else { return None };
        self.starts.get(&address).copied()
    }

    /// The functions that `id` names in calls, builtins included.
    pub fn callees(&self, id: FunctionId) -> Vec<FunctionId> {
        match &self.functions[id].code {
            Code::Unread => Vec::new(),
            Code::Routine(routine) => {
                let named = routine.symbols.iter().filter_map(|&s| self.function_at(s));
                named.chain(routine.builtin.map(Builtin::id)).collect()
            }
            Code::Compiled(body) => {
                let symbols = self.pieces_of(id).flat_map(|piece| &piece.symbols);
                let named = symbols.filter_map(|&symbol| self.function_at(symbol));
                body.insts().filter_map(|inst| callee(inst.op)).chain(named).collect()
            }
        }
    }

    pub fn pieces_of(&self, id: FunctionId) -> impl Iterator<Item = &Routine> {
        self.pieces.range(self.functions[id].span.clone()).map(|(_, piece)| piece)
    }

    /// The functions whose addresses `id` takes.
    fn addresses_taken_by(&self, id: FunctionId) -> Vec<FunctionId> {
        let operands: Vec<Operand> = match &self.functions[id].code {
            Code::Unread => Vec::new(),
            Code::Routine(routine) => routine.symbols.clone(),
            Code::Compiled(body) => body.insts().flat_map(|inst| inst.args.clone()).collect(),
        };
        operands.into_iter().filter_map(|operand| self.function_at(operand)).collect()
    }

    pub fn references(&self, id: FunctionId) -> Vec<FunctionId> {
        [self.callees(id), self.addresses_taken_by(id)].concat()
    }

    pub fn roots(&self) -> Vec<FunctionId> {
        self.vectors.iter().flatten().chain(&self.in_data).copied().collect()
    }

    /// The functions that can run, callees before their callers except in recursion.
    pub fn reachable(&self) -> Vec<FunctionId> {
        let all = flow::postorder(self.functions.len(), self.roots(), |id| self.references(id));
        flow::postorder(self.functions.len(), all, |id| self.callees(id))
    }

    /// The functions that a compiled call through a pointer may reach.
    pub fn address_taken(&self) -> BTreeSet<FunctionId> {
        let compiled =
            self.reachable().into_iter().filter(|&id| self.functions[id].body().is_some());
        let in_code = compiled.flat_map(|id| self.addresses_taken_by(id));
        in_code.chain(self.in_data.iter().copied()).filter(|&id| !self.is_handler(id)).collect()
    }

    /// What an interrupt other than the start may enter, from its vector or once it is attached.
    pub fn handlers(&self) -> Vec<FunctionId> {
        let is_entered =
            |&id: &FunctionId| self.vectors[1..].contains(&Some(id)) || self.is_handler(id);
        self.reachable().into_iter().filter(is_entered).collect()
    }

    fn is_handler(&self, id: FunctionId) -> bool {
        self.functions[id].routine().is_some_and(|routine| routine.handler.is_some())
    }
}

/// The function that an operation calls by name.
pub fn callee(op: Op) -> Option<FunctionId> {
    match (op, op.call().map(|call| call.callee)) {
        (Op::Builtin(builtin), _) => Some(builtin.id()),
        (_, Some(Callee::Direct(id))) => Some(id),
        _ => None,
    }
}
