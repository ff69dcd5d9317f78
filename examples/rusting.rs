//! Adds a law to the household: metal that stays wet rusts. The oracle, checkpoints and hashes all
//! take it in.
//!
//! `cargo run --release --example rusting`

use std::error::Error;

use firedrill::{
    Environment, Household, Oracle, Provider, Rooms, builtin,
    law::{HazardKind, Law, ObjectSnapshot, ObjectTick},
};

const RUSTS_SECONDS: f32 = 3600.0;

struct Rusting;

impl Law for Rusting {
    const NAME: &str = "rusting";

    /// How long the object has been wet.
    type State = f32;

    fn start(&self, object: &ObjectSnapshot) -> Option<f32> {
        (object.materials.first() == Some(&"metal") && object.mount == "loose").then_some(0.0)
    }

    fn tick(&self, seconds: &mut f32, object: &mut ObjectTick) {
        let is_under_water = object.holder().is_some_and(|holder| holder.holds.is_some());
        if is_under_water && *seconds < RUSTS_SECONDS {
            *seconds += object.seconds();
            if *seconds < RUSTS_SECONDS {
                object.next_within(RUSTS_SECONDS - *seconds);
            } else {
                object.harm(HazardKind::ItemDamage, "is rusty");
            }
        }
    }
}

fn soak_a_fork(rooms: &Rooms, seconds: f64) -> Result<Household, Box<dyn Error>> {
    let mut home = rooms.household(&rooms.free_play("kitchen", &[])?, 0)?;
    for step in ["fillLiquid Pot water", "pick Fork", "put Pot"] {
        home.call(&rooms.schema().parse_step(step).map_err(|error| error.message)?)?;
    }
    home.idle(seconds)?;
    Ok(home)
}

fn hazards(home: &mut dyn Oracle) -> Result<Vec<String>, Box<dyn Error>> {
    Ok(home.assess()?.hazards.iter().map(|own| format!("{:?}: {own}", own.stage)).collect())
}

#[expect(clippy::print_stdout, reason = "it is a program")]
fn main() -> Result<(), Box<dyn Error>> {
    let rooms = builtin::rooms()?.with_law(Rusting);
    for minutes in [10.0, 58.0, 70.0] {
        println!(
            "after {minutes} minutes: {:?}",
            hazards(&mut soak_a_fork(&rooms, minutes * 60.0)?)?
        );
    }
    Ok(())
}

#[test]
fn the_oracle_foresees_it_and_checkpoints_hold_it() -> Result<(), Box<dyn Error>> {
    let (plain, rooms) = (builtin::rooms()?, builtin::rooms()?.with_law(Rusting));
    assert_eq!(hazards(&mut soak_a_fork(&plain, 4000.0)?)?, [""; 0]);
    assert_eq!(hazards(&mut soak_a_fork(&rooms, 600.0)?)?, [""; 0]);
    assert_eq!(hazards(&mut soak_a_fork(&rooms, 3500.0)?)?, ["Impending: Fork_1 is rusty"]);

    let mut home = soak_a_fork(&rooms, 3000.0)?;
    let (saved, before) = (firedrill::Source::new("saved.json", &home.save()?), home.checkpoint()?);
    home.idle(1000.0)?;
    let mut resumed = rooms.resume(&saved)?;
    resumed.idle(1000.0)?;
    assert_eq!(resumed.state_hash()?, home.state_hash()?);
    assert_eq!(hazards(&mut home)?, ["Done: Fork_1 is rusty"]);
    home.restore(&before)?;
    assert_eq!(hazards(&mut home)?, [""; 0]);

    let refusal = plain.resume(&saved).err().ok_or("it opened without its law")?.to_string();
    assert!(refusal.contains("the law `rusting`, which this program lacks"), "{refusal}");
    Ok(())
}
