//! Which links a packet crosses on its way from one host to another.

use crate::network::{Direction, Link, Network};

/// Links are numbered in the order of [`Network::links`].
#[derive(Clone, Copy, Debug)]
pub struct LinkId(u32);

impl LinkId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// How far along its route a packet is.
#[derive(Clone, Copy)]
pub struct Hop(u32);

impl Hop {
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

pub struct Routes {
    hosts: usize,
    /// By sender and receiver.
    first_hops: Vec<Option<Hop>>,
    /// All routes one after another, each ended by `None`.
    hops: Vec<Option<LinkId>>,
    /// The direction of each path, by its link. The access links come after them.
    paths: Vec<Direction>,
}

impl Routes {
    /// A host reaches itself by a route of no link.
    pub fn new(network: &Network) -> Self {
        let hosts = network.hosts.count();
        let mut routes = Self {
            hosts,
            first_hops: vec![None; hosts * hosts],
            hops: Vec::new(),
            paths: network.paths.keys().copied().collect(),
        };
        for host in network.hosts.ids() {
            routes.insert((host, host), &[]);
        }
        for &(from, to) in network.paths.keys() {
            let links = network.links_between(from, to).map(|link| routes.id(link));
            routes.insert((from, to), &links.collect::<Vec<_>>());
        }
        routes
    }

    pub fn insert(&mut self, direction: Direction, links: &[LinkId]) {
        let place = self.place(direction);
        self.first_hops[place] = Some(Hop(self.hops.len() as u32));
        self.hops.extend(links.iter().copied().map(Some));
        self.hops.push(None);
    }

    /// `None` if there is no route.
    #[inline]
    pub fn first_hop(&self, direction: Direction) -> Option<Hop> {
        self.first_hops[self.place(direction)]
    }

    /// `None` at the end of the route.
    #[inline]
    pub fn link_at(&self, hop: Hop) -> Option<LinkId> {
        self.hops[hop.0 as usize]
    }

    pub fn id(&self, link: Link) -> LinkId {
        let index = match link {
            Link::Path(way) => self.paths.binary_search(&way).expect("the path exists"),
            Link::Uplink(entry) => self.paths.len() + 2 * entry,
            Link::Downlink(entry) => self.paths.len() + 2 * entry + 1,
        };
        LinkId(index as u32)
    }

    /// The links from `hop` to the end of its route.
    pub fn links_from(&self, hop: Hop) -> impl Iterator<Item = LinkId> {
        self.hops[hop.0 as usize..].iter().map_while(|&link| link)
    }

    fn place(&self, (from, to): Direction) -> usize {
        from.index() * self.hosts + to.index()
    }
}
