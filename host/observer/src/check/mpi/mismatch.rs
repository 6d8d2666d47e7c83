//! Finds what the members of one collective disagree on, and which of them is the odd one out.

use eshmem_contract::probe::Collective as Kind;
use eshmem_contract::probe::mpi::operator;
use eshmem_host::mpi::{Context, Items};

use super::collectives::Member;
use super::type_clash;
use crate::check::{Checker, FindingKind};

/// What one member says on some point, with the value that is compared.
type Claim<'a, T> = (&'a Member, T);

impl Checker {
    /// Reports the first point on which they differ, and says whether there is none.
    pub(super) fn compare_members(&mut self, members: &[Member]) -> bool {
        let each = |value: fn(&Member) -> u32| {
            members.iter().map(|it| (it, value(it))).collect::<Vec<_>>()
        };
        // Each rank has its own handle for an operator of the program's.
        let operators = each(|it| operator(it.operator).map_or(0, |_| it.operator));
        let operator_name = |handle| match operator(handle) {
            Some(name) => format!("gives MPI_{name}"),
            None => "gives an operator of its own".to_owned(),
        };
        let sides =
            members.iter().flat_map(|it| it.sides().map(|side| Some((it, side?.0)))).flatten();
        let blocks: Vec<_> =
            sides.filter(|(it, items)| !it.varies() && items.bytes().is_some()).collect();
        let typed = blocks
            .iter()
            .filter(|(_, items)| !matches!(items.element(), None | Some(("BYTE" | "PACKED", _))));
        let typed: Vec<_> = typed.copied().collect();
        let amount = |items: Items| format!("gives {items}");

        self.agree("kind", &each(|it| it.kind as u32), PartialEq::eq, |_| "is".to_owned())
            && self.agree("root", &each(|it| it.root), PartialEq::eq, |root| {
                format!("gives root {root}")
            })
            && self.agree("operator", &operators, PartialEq::eq, operator_name)
            && self.agree("type", &typed, |&a, &b| type_clash(a, b).is_none(), amount)
            && self.agree("count", &blocks, |a, b| a.bytes() == b.bytes(), amount)
    }

    fn agree<T: Copy>(
        &mut self,
        point: &str,
        claims: &[Claim<T>],
        are_alike: impl Fn(&T, &T) -> bool,
        words: impl Fn(T) -> String,
    ) -> bool {
        if claims.iter().all(|claim| are_alike(&claims[0].1, &claim.1)) {
            return true;
        }
        let has_root = |member: &Member| {
            ["type", "count"].contains(&point)
                && matches!(member.kind, Kind::Broadcast | Kind::Scatter | Kind::Gather)
        };
        // The majority decides, and in a tie the root.
        let weight = |claim: &Claim<T>| {
            let allies = claims.iter().filter(|other| are_alike(&claim.1, &other.1));
            let mut ranks: Vec<_> = allies.clone().map(|(member, _)| member.comm.rank).collect();
            ranks.dedup();
            (ranks.len(), allies.clone().any(|(member, _)| has_root(member) && member.is_root()))
        };
        let usual = claims.iter().rev().max_by_key(|claim| weight(claim)).unwrap_or(&claims[0]);
        let odd: Vec<_> = claims.iter().filter(|claim| !are_alike(&usual.1, &claim.1)).collect();
        let Some(&first_odd) = odd.first() else { return true };
        let mut ranks: Vec<_> =
            odd.iter().map(|(member, _)| member.comm.rank.to_string()).collect();
        ranks.dedup();
        let who = match &ranks[..] {
            _ if odd.iter().any(|claim| weight(claim) == weight(usual)) => {
                "the ranks differ".to_owned()
            }
            [rank] => format!("rank {rank} differs"),
            ranks => format!("ranks {} differ", ranks.join(", ")),
        };
        let place = match usual.0.comm.context {
            Context::WORLD => String::new(),
            context => format!(" in {context}"),
        };
        self.report(FindingKind::Mismatch, [first_odd.0.site, usual.0.site], |this| {
            let [odd, usual] = [first_odd, usual].map(|&(member, value)| {
                format!("  Rank {} {} {}", member.comm.rank, words(value), this.site(member.site))
            });
            format!("mismatched collectives{place}: {who} in {point}\n{odd}\n{usual}\n  Every member must make the same collective calls in the same order, with the same root, operator, type and count.")
        });
        false
    }
}
