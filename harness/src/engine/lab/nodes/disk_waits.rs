//! Waiting for the disk is a cost of a design, and no stall of the lab. The rest of a turn can be.

use std::ops::Range;

use fairlag_lab::lateness::Stalls;
use fairlag_nodes::Time;

#[derive(Default)]
pub struct DiskWaits {
    /// When the last write of an earlier turn ended. Work that was due before had to wait for it.
    written: Option<Time>,
    /// Those of this turn, in order.
    writes: Vec<Range<Time>>,
}

impl DiskWaits {
    pub fn wrote(&mut self, during: Range<Time>) {
        self.writes.push(during);
    }

    /// Ends a turn, and records how late it was before, between and after its writes.
    pub fn worked(&mut self, due: Time, done: Time, stalls: &mut Stalls) {
        let since = |written: Option<Time>| written.map_or(due, |it| it.max(due));
        for write in self.writes.drain(..) {
            stalls.record(since(self.written), write.start);
            self.written = Some(write.end);
        }
        stalls.record(since(self.written), done);
    }
}

#[cfg(test)]
mod tests {
    use fairlag_nodes::Span;

    use super::*;

    #[test]
    fn only_the_writes_themselves_are_left_out_of_a_stall() {
        let at = |millis| Time::ZERO + Span::from_millis(millis);
        let (mut waits, mut stalls) = (DiskWaits::default(), Stalls::default());
        // A slow write, and a turn whose packet came during it.
        waits.wrote(at(0)..at(30));
        waits.worked(at(0), at(30), &mut stalls);
        waits.worked(at(10), at(31), &mut stalls);
        assert_eq!(stalls.spans(), []);
        // The process is frozen for a second, then writes, and is held up again.
        waits.wrote(at(1100)..at(1105));
        waits.worked(at(100), at(1110), &mut stalls);
        assert_eq!(stalls.spans(), [(at(100), at(1100)), (at(1105), at(1110))]);
    }
}
