//! Barriers of teams.

use crate::algorithm::collective;
use crate::api::team::Team;

impl Team {
    /// Waits until every member has called it and everything that they sent before has arrived.
    #[inline]
    #[track_caller]
    #[role(Quiet)]
    pub fn barrier(self) {
        let (members, ring) = self.parts();
        collective::barrier(members, ring);
    }

    /// Waits until every member has called it. Their puts may still be on the way.
    #[inline]
    #[track_caller]
    pub fn sync(self) {
        let (members, ring) = self.parts();
        collective::sync(members, ring);
    }
}
