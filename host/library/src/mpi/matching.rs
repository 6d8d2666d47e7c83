//! Which receive takes which send. Between two ranks, neither kind overtakes its like.

use eshmem_contract::probe::mpi::ANY;

use super::{Change, End, Messages};

impl<S: Copy> Messages<S> {
    /// Pairs a receive, which has had its message from `source`, with its send.
    pub(super) fn match_receive(
        &mut self,
        receive: End<S>,
        source: u32,
        report: &mut dyn FnMut(Change<S>),
    ) {
        // An earlier receive that accepts the same send has the first claim to it.
        let mut claimants = vec![receive];
        while let Some(&claimant) = claimants.last() {
            let send = self.first_send(&claimant, source);
            let this = &mut self.pes[receive.pe];
            let mut earlier = this.receives.iter().take_while(|it| it.id != claimant.id);
            match send.and_then(|send| earlier.find(|it| it.accepts(&send))) {
                Some(rival) if rival.peer != ANY => claimants.push(*rival),
                rival => {
                    this.is_uncertain |= rival.is_some() || send.is_none();
                    self.pair(send, claimant, report);
                    claimants.pop();
                }
            }
        }
    }

    /// Pairs the receives that are still open with the sends that they must take.
    pub fn settle(&mut self, report: &mut dyn FnMut(Change<S>)) {
        for pe in 0..self.pes.len() {
            for receive in self.pes[pe].receives.clone() {
                let mut sources = match receive.peer {
                    ANY => 0..receive.comm.size,
                    source => source..source + 1,
                };
                let found = sources.find_map(|source| self.first_send(&receive, source));
                if found.is_some() {
                    // It could have taken another source's, if there is one.
                    self.pes[pe].is_uncertain |=
                        sources.any(|source| self.first_send(&receive, source).is_some());
                    self.pair(found, receive, report);
                }
            }
        }
    }

    fn first_send(&self, receive: &End<S>, source: u32) -> Option<End<S>> {
        let sends = self.sends.get(&(receive.comm.context, receive.comm.rank, source))?;
        sends.iter().find(|send| receive.accepts(send)).copied()
    }

    fn pair(&mut self, send: Option<End<S>>, receive: End<S>, report: &mut dyn FnMut(Change<S>)) {
        let this = &mut self.pes[receive.pe];
        let place = this.receives.iter().position(|it| it.id == receive.id);
        place.and_then(|place| this.receives.remove(place));
        let Some(send) = send else { return };
        let sends = self.sends.entry(send.queue()).or_default();
        let place = sends.iter().position(|it| it.id == send.id);
        place.and_then(|place| sends.remove(place));
        if !this.is_uncertain {
            report(Change::Matched(&send, &receive));
        }
    }
}
