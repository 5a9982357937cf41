//! A cell's `events.csv`, from which alone it is checked and measured. docs/sma-results.md lists
//! the columns of each event.

mod column;
mod events;
mod file;

use fairlag_nodes::Time;
use serde::{Deserialize, Serialize};

use column::Column;
pub use events::{Log, record};
pub use file::{read, write, write_traffic};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    #[default]
    Start,
    Leave,
    Crash,
    Restart,
    Refuse,
    Move,
    Interact,
    Roam,
    Apply,
    Ack,
    Done,
    Abandon,
    Update,
    Publication,
    Forget,
    Hold,
    Manage,
    Install,
    Seal,
    Save,
    Place,
    Commit,
    Seek,
    Find,
    Suspect,
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Leave => "leave",
            Self::Crash => "crash",
            Self::Restart => "restart",
            Self::Refuse => "refuse",
            Self::Move => "move",
            Self::Interact => "interact",
            Self::Roam => "roam",
            Self::Apply => "apply",
            Self::Ack => "ack",
            Self::Done => "done",
            Self::Abandon => "abandon",
            Self::Update => "update",
            Self::Publication => "publication",
            Self::Forget => "forget",
            Self::Hold => "hold",
            Self::Manage => "manage",
            Self::Install => "install",
            Self::Seal => "seal",
            Self::Save => "save",
            Self::Place => "place",
            Self::Commit => "commit",
            Self::Seek => "seek",
            Self::Find => "find",
            Self::Suspect => "suspect",
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Row {
    pub time_ns: Time,
    pub event: Kind,
    pub node: u32,
    pub area: Column<u32>,
    pub epoch: Column<u32>,
    pub avatar: Column<u32>,
    pub shared: Column<u32>,
    pub seq: Column<u32>,
    pub sender: Column<u64>,
    pub counter: Column<u32>,
    pub state: Column<u64>,
    pub parent: Column<u64>,
    pub detail: Box<str>,
}

/// Names an action: its sender and counter.
pub type ActionId = (Option<u64>, Option<u32>);

impl Row {
    pub fn action(&self) -> ActionId {
        (self.sender.get(), self.counter.get())
    }

    /// A view's residents as players, then its agents and its uncovered agents as ids.
    pub fn lists(&self) -> [Vec<u64>; 3] {
        let mut parts = self.detail.split('|');
        let list = |part: &str| part.split(' ').filter_map(|it| it.parse().ok()).collect();
        std::array::from_fn(|_| list(parts.next().unwrap_or_default()))
    }

    /// The key of a `start`, `seek` or `find`.
    pub fn key(&self) -> Option<u128> {
        u128::from_str_radix(self.detail.strip_prefix("0x")?, 16).ok()
    }
}
