//! A running `fairlag exec`, and sockets in its hosts that the test itself can use.
//!
//! Each host runs this test program once more, which opens the sockets and passes them out.

use std::fs::File;
use std::io::{IoSlice, IoSliceMut, Read, Seek, Write};
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::ops::Range;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use nix::sys::socket::{
    AddressFamily, ControlMessage, ControlMessageOwned, MsgFlags, SockFlag, SockType,
    SockaddrStorage, connect, recvmsg, sendmsg, setsockopt, socket, sockopt,
};
use pcap_file::pcap::PcapReader;

use crate::exec_support::{FAIRLAG, Fixture};
use crate::trace::now;

const HATCH: &str = "hatch";
const READY_PORT: u16 = 7000;

/// A directory whose `lab.toml` is `topology`.
pub fn fixture(topology: &str) -> Fixture {
    let fixture = Fixture::new("");
    std::fs::write(fixture.path("lab.toml"), topology).unwrap();
    fixture
}

/// `fairlag SUBCOMMAND lab.toml`, on the back end under test.
pub fn fairlag(fixture: &Fixture, subcommand: &str, flags: &str) -> Command {
    let links = crate::links();
    let words = format!("{subcommand} lab.toml --links {links} {flags}");
    fixture.command(FAIRLAG, &words)
}

pub struct Host {
    pub udp: UdpSocket,
    pub listener: TcpListener,
    /// Not yet connected.
    tcp: OwnedFd,
    counters: File,
}

impl Host {
    /// Both ends of a TCP connection from this host. There can be only one.
    pub fn connect(&self, to: &Self) -> [TcpStream; 2] {
        let address = SockaddrStorage::from(to.listener.local_addr().unwrap());
        connect(self.tcp.as_raw_fd(), &address).unwrap();
        let own = self.tcp.try_clone().unwrap().into();
        [own, to.listener.accept().unwrap().0]
    }

    /// One of the kernel's TCP counters for this host.
    pub fn tcp_counter(&self, name: &str) -> f64 {
        let (mut file, mut table) = (&self.counters, String::new());
        file.rewind().unwrap();
        file.read_to_string(&mut table).unwrap();
        let mut rows = table.lines().filter(|line| line.starts_with("Tcp:"));
        let [names, counts] = [(); 2].map(|()| rows.next().unwrap().split(' '));
        let (_, count) = names.zip(counts).find(|it| it.0 == name).unwrap();
        count.parse().unwrap()
    }
}

/// Dropping it takes the network down.
pub struct Lab {
    fixture: Fixture,
    /// The changes count from some moment in here.
    pub origin: Range<f64>,
    fairlag: Child,
}

impl Lab {
    /// Hosts `a` and `b`, with these keys on the paths between them.
    pub fn pair(keys: &str) -> (Self, [Host; 2]) {
        let paths = format!("paths = [{{ between = ['a', 'b'], {keys} }}]");
        Self::start(["a", "b"], &paths)
    }

    /// `keys` may begin with `hosts`, to have more of them than get sockets.
    pub fn start<const N: usize>(names: [&str; N], keys: &str) -> (Self, [Host; N]) {
        Self::with_flags(names, keys, "")
    }

    pub fn with_flags<const N: usize>(
        names: [&str; N],
        keys: &str,
        flags: &str,
    ) -> (Self, [Host; N]) {
        let this = std::env::current_exe().unwrap();
        let run = format!("[{this:?}, '--ignored', '--exact', 'lab::inside_a_host']");
        let commands =
            names.map(|it| format!("{{ host = '{it}', run = {run}, ready_port = {READY_PORT} }}"));
        let commands = commands.join(", ");
        let hosts = match keys.starts_with("hosts") {
            true => String::new(),
            false => format!("hosts = {names:?}"),
        };
        let fixture = fixture(&format!("{hosts}\n{keys}\ncommands = [{commands}]"));
        let hatch = UnixListener::bind(fixture.path(HATCH)).unwrap();
        hatch.set_nonblocking(true).unwrap();
        let mut command = fairlag(&fixture, "exec", flags);
        command.args([names[0], "--out", "out", "--", "cat"]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut fairlag = command.spawn().unwrap();

        let mut earliest = 0.0;
        let hosts = names.map(|name| {
            let stream = loop {
                if let Ok((stream, _)) = hatch.accept() {
                    break stream;
                }
                assert_eq!(fairlag.try_wait().unwrap(), None, "{name} did not start");
                std::thread::sleep(Duration::from_millis(5));
            };
            earliest = now();
            take_sockets(stream)
        });
        // `cat` starts once the last host is ready, and the changes count from then.
        fairlag.stdin.as_ref().unwrap().write_all(b"?").unwrap();
        let echo = fairlag.stdout.as_mut().unwrap();
        echo.read_exact(&mut [0]).unwrap();
        let origin = earliest..now();
        let lab = Self {
            fixture,
            origin,
            fairlag,
        };
        (lab, hosts)
    }

    pub fn stop(&mut self) {
        assert!(self.fairlag.wait().unwrap().success());
    }

    /// The length of each frame that `--pcap p` saved for a host.
    pub fn captured(&self, host: &str) -> Vec<u32> {
        let file = File::open(self.fixture.path(&format!("p/{host}.pcap"))).unwrap();
        let mut reader = PcapReader::new(file).unwrap();
        std::iter::from_fn(|| Some(reader.next_raw_packet()?.unwrap().orig_len)).collect()
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        // Waiting closes `cat`'s input.
        drop(self.fairlag.wait());
    }
}

#[expect(unsafe_code, reason = "nix gives received descriptors as integers")]
fn take_sockets(stream: UnixStream) -> Host {
    let (mut byte, mut control) = ([0], nix::cmsg_space!([RawFd; 4]));
    let (mut parts, flags) = ([IoSliceMut::new(&mut byte)], MsgFlags::MSG_CMSG_CLOEXEC);
    let message = recvmsg::<()>(stream.as_raw_fd(), &mut parts, Some(&mut control), flags).unwrap();
    let Some(ControlMessageOwned::ScmRights(received)) = message.cmsgs().unwrap().next() else {
        panic!("the host sent no sockets");
    };
    let received: [RawFd; 4] = received.try_into().unwrap();
    // SAFETY: the kernel has just made these descriptors, and nothing else owns them.
    let [udp, listener, tcp, counters] = received.map(|it| unsafe { OwnedFd::from_raw_fd(it) });
    setsockopt(&udp, sockopt::ReceiveTimestampns, &true).unwrap();
    setsockopt(&udp, sockopt::RcvBufForce, &(8 << 20))
        .or_else(|_| setsockopt(&udp, sockopt::RcvBuf, &(8 << 20)))
        .unwrap();
    Host {
        udp: udp.into(),
        listener: listener.into(),
        tcp,
        counters: counters.into(),
    }
}

#[test]
#[ignore = "not a test: the tests run it inside each host"]
fn inside_a_host() {
    let name = nix::unistd::gethostname().unwrap().into_string().unwrap();
    let udp = UdpSocket::bind((&*name, 0)).unwrap();
    let listener = TcpListener::bind((&*name, 0)).unwrap();
    let flags = SockFlag::empty();
    let tcp = socket(AddressFamily::Inet, SockType::Stream, flags, None).unwrap();
    let counters = File::open("/proc/net/snmp").unwrap();
    let all = [
        udp.as_raw_fd(),
        listener.as_raw_fd(),
        tcp.as_raw_fd(),
        counters.as_raw_fd(),
    ];
    let mut hatch = UnixStream::connect(HATCH).unwrap();
    let (parts, control) = ([IoSlice::new(b"!")], [ControlMessage::ScmRights(&all)]);
    sendmsg::<()>(hatch.as_raw_fd(), &parts, &control, MsgFlags::empty(), None).unwrap();
    hatch.read_to_end(&mut Vec::new()).unwrap();
    drop((udp, listener, tcp));
    let _ready = UdpSocket::bind((&*name, READY_PORT)).unwrap();
    loop {
        std::thread::park();
    }
}
