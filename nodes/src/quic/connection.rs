//! One connection: datagrams, and a stream each way for reliable messages.

use std::convert::Infallible;

use quinn::Connection;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::mpsc::UnboundedReceiver;

/// The largest reliable message.
const LARGEST_MESSAGE: u32 = 4 << 20;

pub(super) type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Hands in each message that arrives, with its size, and writes `outgoing` to the stream. Ends,
/// and closes the connection, when that fails or the peer sends something that is no message.
pub(super) async fn serve<M: DeserializeOwned>(
    connection: Connection,
    outgoing: UnboundedReceiver<Vec<u8>>,
    hand_in: impl Fn(M, usize),
) -> Failure {
    let decode = |bytes: &[u8]| {
        hand_in(postcard::from_bytes(bytes)?, bytes.len());
        Ok(())
    };
    let Err(failure) = tokio::select! {
        biased;
        ended = read_datagrams(&connection, decode) => ended,
        ended = read_stream(&connection, decode) => ended,
        ended = write_stream(&connection, outgoing) => ended,
    };
    connection.close(1u32.into(), failure.to_string().as_bytes());
    failure
}

async fn read_datagrams(
    connection: &Connection,
    decode: impl Fn(&[u8]) -> Result<(), Failure>,
) -> Result<Infallible, Failure> {
    loop {
        decode(&connection.read_datagram().await?)?;
    }
}

async fn read_stream(
    connection: &Connection,
    decode: impl Fn(&[u8]) -> Result<(), Failure>,
) -> Result<Infallible, Failure> {
    let mut stream = connection.accept_uni().await?;
    loop {
        let length = stream.read_u32().await?;
        if length > LARGEST_MESSAGE {
            return Err(format!("it announced a message of {length} bytes").into());
        }
        let mut bytes = vec![0; length as usize];
        stream.read_exact(&mut bytes).await?;
        decode(&bytes)?;
    }
}

async fn write_stream(
    connection: &Connection,
    mut outgoing: UnboundedReceiver<Vec<u8>>,
) -> Result<Infallible, Failure> {
    let mut stream = connection.open_uni().await?;
    while let Some(bytes) = outgoing.recv().await {
        stream.write_u32(bytes.len().try_into()?).await?;
        stream.write_all(&bytes).await?;
    }
    // A newer connection has taken over the sending. What still arrives on this one counts.
    std::future::pending().await
}
