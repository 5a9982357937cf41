//! What a user agent places on the game server to hear of changes for its player.

use super::Out;
use super::message::{Content, Message, News};
use crate::node::NodeId;
use crate::{Notice, PlayerId};

pub(super) struct DataAgent {
    player: PlayerId,
    /// The node that hosts the player's user agent.
    home: NodeId,
    reported: u64,
}

impl DataAgent {
    pub fn new(player: PlayerId, home: NodeId) -> Self {
        Self {
            player,
            home,
            reported: 0,
        }
    }

    pub fn report(&mut self, notice: Notice, content: Content, out: &mut Out) {
        self.reported += u64::from(matches!(content, Content::Change(_)));
        let serial = self.reported;
        let news = News { serial, content };
        let delivery = news.delivery();
        let report = Message::Report(self.player, notice, news);
        out.messages.push((self.home, delivery, report));
    }
}
