//! rtnetlink inside a namespace, for callers that are not asynchronous.

use anyhow::Result;
use rtnetlink::Handle;

use super::Namespace;

/// Runs `work` with a connection to the routing subsystem of `namespace`.
pub fn talk<T>(namespace: &Namespace, work: impl AsyncFnOnce(Handle) -> Result<T>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    runtime.block_on(async {
        let (connection, handle, _) = namespace.enter(|| Ok(rtnetlink::new_connection()?))?;
        tokio::spawn(connection);
        work(handle).await
    })
}
