use std::io;

use tokio::runtime::{Builder, Runtime};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

/// The shell's code for a command that Ctrl-C ended.
pub const INTERRUPTED: u8 = 130;

/// Cancelled by the first Ctrl-C, SIGTERM or hang-up, which leaves time to clean up. A second Ctrl-C exits at once.
pub fn on_interrupt() -> io::Result<CancellationToken> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let mut hangup = signal(SignalKind::hangup())?;
    let token = CancellationToken::new();
    let cancel = token.clone();
    tokio::spawn(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = hangup.recv() => {}
        }
        cancel.cancel();
        interrupt.recv().await;
        std::process::exit(INTERRUPTED.into());
    });
    Ok(token)
}

/// The same for a verb that has no runtime of its own. It listens for as long as the runtime is kept.
pub fn listening() -> io::Result<(Runtime, CancellationToken)> {
    let runtime = Builder::new_multi_thread().worker_threads(1).enable_io().build()?;
    let token = runtime.block_on(async { on_interrupt() })?;
    Ok((runtime, token))
}

/// For a verb that has nothing left to clean up, and waits for its user. Its own runtime is not listening then.
pub fn exit_on_interrupt() {
    std::thread::spawn(|| {
        if let Ok((runtime, interrupted)) = listening() {
            runtime.block_on(interrupted.cancelled());
            std::process::exit(INTERRUPTED.into());
        }
    });
}
