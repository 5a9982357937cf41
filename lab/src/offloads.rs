//! What a host's kernel may leave for its interface to do: checksums, and cutting up large frames.

#![expect(unsafe_code, reason = "nix does not wrap ethtool's requests")]

use std::os::fd::{AsRawFd, OwnedFd};

use nix::errno::Errno;
use nix::sys::socket::{AddressFamily, SockFlag, SockType, socket};

const GET_STRINGS: u32 = 0x1b;
const COUNT_STRINGS: u32 = 0x37;
const SET_FEATURES: u32 = 0x3b;
const FEATURE_NAMES: u32 = 4;
const NAME_WORDS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Offloads {
    /// Every frame leaves the host as it would be on a wire.
    None,
    /// TCP may send many packets as one large frame, and TCP and UDP leave checksums unfinished.
    Tcp,
}

impl Offloads {
    /// Whether a feature is to be on; `None` if it does not alter the frames.
    fn wants(self, feature: &str) -> Option<bool> {
        match feature {
            "tx-checksum-ip-generic" | "tx-tcp-segmentation" | "tx-tcp6-segmentation" => {
                Some(self == Self::Tcp)
            }
            "tx-generic-segmentation" => None,
            "tx-gso-list" => Some(false),
            _ => (feature.starts_with("tx-checksum-") || feature.ends_with("-segmentation"))
                .then_some(false),
        }
    }

    /// For an interface of the current namespace. Only the features' names are the same in all kernels.
    pub fn set(self, interface: &str) -> nix::Result<()> {
        let flags = SockFlag::SOCK_CLOEXEC;
        let handle = socket(AddressFamily::Inet, SockType::Datagram, flags, None)?;
        let mut count = [COUNT_STRINGS, 0, 0, 0, 0];
        let set = (1u64 << FEATURE_NAMES).to_ne_bytes();
        (count[2..4].iter_mut().zip(set.as_chunks().0))
            .for_each(|(word, bytes)| *word = u32::from_ne_bytes(*bytes));
        // SAFETY: an `ethtool_sset_info`, with room for the size of the one set that it asks about.
        unsafe { ethtool(&handle, interface, &mut count) }?;
        let count = count[4];

        let mut names = vec![GET_STRINGS, FEATURE_NAMES, count];
        names.resize(3 + NAME_WORDS * count as usize, 0);
        // SAFETY: an `ethtool_gstrings`, with room for as many names as the kernel has.
        unsafe { ethtool(&handle, interface, &mut names) }?;

        let mut features = vec![SET_FEATURES, count.div_ceil(32)];
        features.resize(2 + 2 * count.div_ceil(32) as usize, 0);
        for (bit, name) in names[3..].chunks(NAME_WORDS).enumerate() {
            let bytes = name.iter().flat_map(|it| it.to_ne_bytes());
            let name: String = bytes.take_while(|&it| it != 0).map(char::from).collect();
            if let Some(is_on) = self.wants(&name) {
                features[2 + bit / 32 * 2] |= 1 << (bit % 32);
                features[3 + bit / 32 * 2] |= u32::from(is_on) << (bit % 32);
            }
        }
        // SAFETY: an `ethtool_sfeatures`, with as many blocks as it says.
        unsafe { ethtool(&handle, interface, &mut features) }
    }
}

/// # Safety
///
/// `words` must begin with a command, and be as long as the kernel takes it to be for that command.
unsafe fn ethtool(handle: &OwnedFd, interface: &str, words: &mut [u32]) -> nix::Result<()> {
    let mut name = [0; libc::IFNAMSIZ];
    for (slot, byte) in name[..libc::IFNAMSIZ - 1].iter_mut().zip(interface.bytes()) {
        *slot = byte as libc::c_char;
    }
    let ifru_data = words.as_mut_ptr().cast();
    let mut request = libc::ifreq {
        ifr_name: name,
        ifr_ifru: libc::__c_anonymous_ifr_ifru { ifru_data },
    };
    // SAFETY: the caller's promise. Both `request` and `words` outlive the call.
    let status =
        unsafe { libc::ioctl(handle.as_raw_fd(), libc::SIOCETHTOOL as _, &raw mut request) };
    Errno::result(status).map(drop)
}
