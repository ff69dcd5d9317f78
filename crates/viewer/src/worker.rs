//! A thread that owns some worlds. A world cannot move between threads, so requests come to it.

use std::{
    io,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::mpsc::{Sender, channel},
    thread::{Builder, JoinHandle},
};

/// Checks and searches recurse, as they do on the main thread of other commands.
const STACK_BYTES: usize = 16 << 20;

type Job<S> = Box<dyn FnOnce(&mut S) + Send>;

/// What a worker owns. After a panic it starts again with a new one.
pub(crate) trait Owned: Default + 'static {
    /// Does a little work while nobody asks for anything, and says whether there was any.
    fn prepare(&mut self) -> bool;
}

pub(crate) struct Worker<S> {
    running: Option<(Sender<Job<S>>, JoinHandle<()>)>,
}

impl<S: Owned> Worker<S> {
    pub(crate) fn start(name: &str) -> io::Result<Self> {
        let (jobs, queue) = channel::<Job<S>>();
        let work = move || {
            let (mut state, mut is_idle) = (S::default(), true);
            loop {
                let job = match queue.try_recv() {
                    Err(std::sync::mpsc::TryRecvError::Empty) if !is_idle => None,
                    Ok(job) => Some(job),
                    Err(_) => match queue.recv() {
                        Ok(job) => Some(job),
                        Err(_) => return,
                    },
                };
                let turn = || match job {
                    Some(job) => {
                        job(&mut state);
                        true
                    }
                    None => state.prepare(),
                };
                match catch_unwind(AssertUnwindSafe(turn)) {
                    Ok(has_more) => is_idle = !has_more,
                    Err(_) => (state, is_idle) = (S::default(), true),
                }
            }
        };
        let thread = Builder::new().name(name.to_owned()).stack_size(STACK_BYTES).spawn(work)?;
        Ok(Self { running: Some((jobs, thread)) })
    }

    /// Waits for its turn, and for the answer.
    pub(crate) fn ask<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut S) -> Result<T, String> + Send + 'static,
    ) -> Result<T, String> {
        let (answer, answered) = channel();
        if let Some((jobs, _)) = &self.running {
            let _ = jobs.send(Box::new(move |state| drop(answer.send(job(state)))));
        }
        answered.recv().map_err(|_| "internal error; the terminal that runs `serve` says where")?
    }
}

/// Its worlds end before the process does, so that no browser is left behind.
impl<S> Drop for Worker<S> {
    fn drop(&mut self) {
        if let Some((jobs, thread)) = self.running.take() {
            drop(jobs);
            let _ = thread.join();
        }
    }
}

/// The few things that were used last, each under a number.
pub(crate) struct Recent<T>(Vec<(u64, T)>);

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Recent<T> {
    /// An episode and a branch, in each of two tabs. A browser's world takes some 100 MB.
    const MOST: usize = 4;

    /// Uses the one with a number, which is made if need be. One that fails is forgotten, since it may
    /// have stopped halfway.
    pub(crate) fn with<R>(
        &mut self,
        number: u64,
        make: impl FnOnce() -> Result<T, String>,
        work: impl FnOnce(&mut T) -> Result<R, String>,
    ) -> Result<R, String> {
        let mut item = match self.0.iter().position(|(own, _)| *own == number) {
            Some(known) => self.0.remove(known).1,
            None => {
                self.0.truncate(Self::MOST - 1);
                make()?
            }
        };
        let outcome = work(&mut item)?;
        self.0.insert(0, (number, item));
        Ok(outcome)
    }

    /// The latest first.
    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.iter_mut().map(|(_, item)| item)
    }
}
