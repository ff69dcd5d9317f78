//! Firedrill's side of `bench/own_tools.py`. It prints the median seconds that a call to a service takes with
//! its checkpoint and its hash, in a table of 1,000 rows and in one of 100,000.

use std::{error::Error, fs, hint::black_box, time::Instant};

use firedrill_contract::{Call, Provider, Sandbox};
use firedrill_input::{Diagnostics, Source};
use firedrill_services::Services;

const ROWS: [usize; 2] = [1_000, 100_000];
const ROUNDS: usize = 21;
const CALLS: usize = 500;
/// A prime, so that calls meet rows from all over the table.
const STRIDE: usize = 7_919;

const SERVICE: &str = r#"(format: 1,
    tables: [
        (name: "accounts", record: "account", columns: {"owner": "string", "balance": "number"}, rows: [ROWS]),
        (name: "payments", record: "payment", columns: {"account": "account", "amount": "number", "cleared": "boolean"}),
    ],
    tools: [(name: "pay", parameters: {"account": "account", "amount": "number"},
        refuses: {"target.balance < call.amount": "Too little."},
        changes: [
            (insert: "payments"),
            (update: "target", set: {"balance": "row.balance - call.amount"}),
            (after: 10, update: "new", set: {"cleared": true}),
        ])])"#;

fn open(rows: usize) -> Result<Box<dyn Sandbox>, Box<dyn Error>> {
    let rows: String =
        (0..rows).map(|at| format!("[\"a-{at}\", \"Owner {at}\", 1000],\n")).collect();
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, SERVICE.replace("ROWS", &rows))?;
    let suite = format!(
        r#"(format: 1, environment: "services", services: [{:?}], tasks: [(instruction: "")])"#,
        file.path()
    );
    let (services, mut problems, mut tasks) =
        (Services::new(Vec::new), Diagnostics::default(), Vec::new());
    services.each_task(&Source::new("tasks.ron", &suite), &mut problems, &mut |task, _| {
        tasks.push(task)
    });
    Ok(services.open(&problems.or(tasks)?[0], 0)?)
}

/// As in an episode, every checkpoint is kept.
fn time(world: &mut dyn Sandbox, rows: usize, round: usize) -> Result<f64, Box<dyn Error>> {
    let account = |number: usize| format!("a-{}", (round * CALLS + number) * STRIDE % rows);
    let calls: Vec<Call> = (0..CALLS)
        .map(|at| Call::new("pay").with("account", &*account(at)).with("amount", 1.0))
        .collect();
    let (mut checkpoints, start) = (Vec::new(), Instant::now());
    for call in &calls {
        checkpoints.push(world.checkpoint()?);
        let reply = world.call(call)?;
        if !reply.ok {
            return Err(reply.text.into());
        }
        black_box(world.state_hash()?);
    }
    let seconds = start.elapsed().as_secs_f64() / CALLS as f64;
    world.restore(&checkpoints[0])?;
    Ok(seconds)
}

#[expect(clippy::print_stdout, reason = "this is the benchmark's output")]
fn main() -> Result<(), Box<dyn Error>> {
    let (mut worlds, mut times) = ([open(ROWS[0])?, open(ROWS[1])?], [Vec::new(), Vec::new()]);
    for round in 0..ROUNDS {
        for size in 0..ROWS.len() {
            times[size].push(time(&mut *worlds[size], ROWS[size], round)?);
        }
    }
    times.iter_mut().for_each(|own| own.sort_by(f64::total_cmp));
    println!("{:?}", times.map(|own| own[ROUNDS / 2]));
    Ok(())
}
