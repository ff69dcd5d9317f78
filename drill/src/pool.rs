//! Work on several cores.

use std::{
    collections::BTreeMap,
    sync::{
        atomic::{AtomicUsize, Ordering},
        mpsc,
    },
    thread,
};

/// Deep expressions recurse in CEL's evaluator, so workers get as much stack as a main thread.
const STACK_BYTES: usize = 8 << 20;
/// With every core busy, the thread that takes the outcomes may not get one at once.
const WAITING_FOR_EACH_JOB: usize = 16;

/// Works on items with up to `jobs` threads, and hands each outcome, with its item's position, to
/// `done` on this thread as it comes. An error from `done` stops the work.
pub fn for_each<T: Sync, R: Send, E: From<std::io::Error>>(
    items: &[T],
    jobs: usize,
    work: impl Fn(&T) -> R + Sync,
    done: impl FnMut(usize, R) -> Result<(), E>,
) -> Result<(), E> {
    for_each_position(items.len(), jobs, |position| Some(work(&items[position])), done)
}

/// The same, with the outcomes handed over in the order of the items.
pub(crate) fn for_each_in_order<T: Sync, R: Send, E: From<std::io::Error>>(
    items: &[T],
    jobs: usize,
    work: impl Fn(&T) -> R + Sync,
    mut done: impl FnMut(R) -> Result<(), E>,
) -> Result<(), E> {
    let (mut early, mut next) = (BTreeMap::new(), 0);
    for_each(items, jobs, work, |position, outcome| {
        early.insert(position, outcome);
        while let Some(outcome) = early.remove(&next) {
            next += 1;
            done(outcome)?;
        }
        Ok(())
    })
}

/// The same for the positions up to `count`. A thread whose work gives nothing takes no more.
pub(crate) fn for_each_position<R: Send, E: From<std::io::Error>>(
    count: usize,
    jobs: usize,
    work: impl Fn(usize) -> Option<R> + Sync,
    mut done: impl FnMut(usize, R) -> Result<(), E>,
) -> Result<(), E> {
    let (next, work) = (&AtomicUsize::new(0), &work);
    let jobs = jobs.clamp(1, count.max(1));
    thread::scope(|scope| {
        let (sender, receiver) = mpsc::sync_channel(jobs * WAITING_FOR_EACH_JOB);
        for _ in 0..jobs {
            let sender = sender.clone();
            thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || {
                loop {
                    let position = next.fetch_add(1, Ordering::Relaxed);
                    let outcome = (position < count).then(|| work(position)).flatten();
                    if outcome.is_none_or(|outcome| sender.send((position, outcome)).is_err()) {
                        break;
                    }
                }
            })?;
        }
        drop(sender);
        receiver.into_iter().try_for_each(|(position, outcome)| done(position, outcome))
    })
}
