//! Free-text ids as small numbers.

use std::collections::HashMap;
use std::hash::BuildHasher;

use foldhash::fast::RandomState;

/// Numbers ids from 0 as they first appear. All share one buffer, since a log has millions.
#[derive(Default)]
pub struct Ids {
    bytes: Vec<u8>,
    ends: Vec<usize>,
    /// By a hash of the id. Where two ids' hashes collide, the later takes the next free key.
    numbers: HashMap<u32, u32, RandomState>,
}

impl Ids {
    pub fn number(&mut self, id: &[u8]) -> u32 {
        let key = match self.search(id) {
            Ok(number) => return number,
            Err(key) => key,
        };
        let number = self.count() as u32;
        self.bytes.extend_from_slice(id);
        self.ends.push(self.bytes.len());
        self.numbers.insert(key, number);
        number
    }

    pub fn find(&self, id: &[u8]) -> Option<u32> {
        self.search(id).ok()
    }

    /// The id's number, or else the free key for it.
    fn search(&self, id: &[u8]) -> Result<u32, u32> {
        let mut key = self.numbers.hasher().hash_one(id) as u32;
        while let Some(&number) = self.numbers.get(&key) {
            if self.id(number) == id {
                return Ok(number);
            }
            key = key.wrapping_add(1);
        }
        Err(key)
    }

    pub fn name(&self, number: u32) -> String {
        String::from_utf8_lossy(self.id(number)).into_owned()
    }

    pub fn count(&self) -> usize {
        self.ends.len()
    }

    fn id(&self, number: u32) -> &[u8] {
        let number = number as usize;
        let start = number.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.bytes[start..self.ends[number]]
    }
}
