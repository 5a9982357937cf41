//! A message on its way. A node is handed it once, however often the network delivers it. QUIC does
//! the same.

use std::cell::RefCell;
use std::rc::Rc;

use crate::Time;
use crate::node::NodeId;

/// Its clones share one message, which stays in place while the packet moves from queue to queue.
#[derive(Clone)]
pub struct Packet<M> {
    /// When it was last sent.
    pub(super) sent: Time,
    shared: Rc<(Header, RefCell<Option<M>>)>,
}

#[derive(Clone, Copy)]
pub(super) struct Header {
    pub from: NodeId,
    pub to: NodeId,
    /// Of sender and receiver. A connection does not outlive either.
    pub incarnations: (u32, u32),
    /// Its place in the stream, if it is reliable.
    pub place: Option<u64>,
    /// Of the encoded message.
    pub bytes: usize,
}

impl<M> Packet<M> {
    pub(super) fn new(header: Header, message: M) -> Self {
        Self {
            sent: Time::MIN,
            shared: Rc::new((header, RefCell::new(Some(message)))),
        }
    }

    pub(super) fn header(&self) -> Header {
        self.shared.0
    }

    /// Whether a clone has.
    pub(super) fn has_arrived(&self) -> bool {
        self.shared.1.borrow().is_none()
    }

    /// Gives the message, if this is the first of its clones to arrive.
    pub(super) fn arrive(self) -> Option<M> {
        self.shared.1.take()
    }
}
