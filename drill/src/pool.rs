//! Work on several cores.

use std::{
    sync::{
        atomic::{AtomicUsize, Ordering},
        mpsc,
    },
    thread,
};

/// Deep expressions recurse in CEL's evaluator, so workers get as much stack as a main thread.
const STACK_BYTES: usize = 8 << 20;

/// Works on items with up to `jobs` threads, and hands each outcome, with its item's position, to
/// `done` on this thread as it comes. An error from `done` stops the work.
pub fn for_each<T: Sync, R: Send, E: From<std::io::Error>>(
    items: &[T],
    jobs: usize,
    work: impl Fn(&T) -> R + Sync,
    mut done: impl FnMut(usize, R) -> Result<(), E>,
) -> Result<(), E> {
    let (next, work) = (&AtomicUsize::new(0), &work);
    let jobs = jobs.clamp(1, items.len().max(1));
    thread::scope(|scope| {
        let (sender, receiver) = mpsc::sync_channel(jobs);
        for _ in 0..jobs {
            let sender = sender.clone();
            thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || {
                loop {
                    let position = next.fetch_add(1, Ordering::Relaxed);
                    let Some(item) = items.get(position) else { break };
                    if sender.send((position, work(item))).is_err() {
                        break;
                    }
                }
            })?;
        }
        drop(sender);
        receiver.into_iter().try_for_each(|(position, outcome)| done(position, outcome))
    })
}
