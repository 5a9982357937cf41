//! Values that wait in a temporary file, so that a sweep's memory does not grow with its cells.

use std::fs::File;
use std::marker::PhantomData;
use std::os::unix::fs::FileExt;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::Serialize;
use serde::de::DeserializeOwned;

/// It has no name, and so goes with the process.
static FILE: LazyLock<Option<File>> = LazyLock::new(|| tempfile::tempfile().ok());
static END: AtomicU64 = AtomicU64::new(0);

#[derive(Clone)]
pub struct Spooled<T>(Place, PhantomData<T>);

#[derive(Clone)]
enum Place {
    File {
        file: &'static File,
        start: u64,
        length: usize,
    },
    /// If the file cannot be made or its disk is full.
    Memory(Box<[u8]>),
}

impl<T: Serialize + DeserializeOwned> Spooled<T> {
    pub fn new(value: T) -> Self {
        Self::within(FILE.as_ref(), &value)
    }

    fn within(file: Option<&'static File>, value: &T) -> Self {
        let bytes = postcard::to_stdvec(value).expect("plain values can be encoded");
        let length = bytes.len();
        let start = END.fetch_add(length as u64, Ordering::Relaxed);
        let place = match file.filter(|file| file.write_all_at(&bytes, start).is_ok()) {
            Some(file) => Place::File {
                file,
                start,
                length,
            },
            None => Place::Memory(bytes.into()),
        };
        Self(place, PhantomData)
    }

    pub fn read(&self) -> T {
        let value = match self.0 {
            Place::Memory(ref bytes) => postcard::from_bytes(bytes),
            Place::File {
                file,
                start,
                length,
            } => {
                let mut bytes = vec![0; length];
                let read = file.read_exact_at(&mut bytes, start);
                read.expect("nothing else can reach the file");
                postcard::from_bytes(&bytes)
            }
        };
        value.expect("it was encoded from this type")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_come_back_exactly_from_the_file_and_without_one() {
        let full = File::options().write(true).open("/dev/full").unwrap();
        let files = [FILE.as_ref(), None, Some(&*Box::leak(full.into()))];
        let values = [vec![0.1 + 0.2, f64::INFINITY], vec![], vec![-1e-300]];
        for (file, is_writable) in files.into_iter().zip([true, false, false]) {
            let spooled = values.each_ref().map(|it| Spooled::within(file, it));
            assert_eq!(matches!(spooled[0].0, Place::File { .. }), is_writable);
            assert_eq!(spooled.map(|it| it.read()), values);
        }
    }
}
