//! An episode's page in the report: its pictures at each step, and where they come from.

use serde_json::{Value, json};

use crate::{FIRE, Folder, reader::Reader, served::Served, shows};

/// The names and the classes of the floor plan's shapes that can be seen.
fn plan(reader: &Reader) -> String {
    let shapes = "[...document.querySelectorAll('.viewer svg :is(text.handled, polygon)')]";
    reader.value(&format!("{shapes}.filter((own) => !own.closest('[hidden]')).map((own) => `${{own.classList}} ${{own.textContent}}`).join()")).to_string()
}

#[test]
fn a_floor_plan_names_what_each_step_handles() {
    let folder = Folder::in_kitchen(&[("paper", &format!("pick Apple; put Fridge; {FIRE}"))]);
    folder.exits(0, "run tasks.ron --rules fire.air --no-eradication --out run");
    let reader =
        Reader::at(&format!("file://{}#episode=paper", folder.path("run/report.html").display()));
    assert!(!plan(&reader).contains("handled"));
    reader.click(".viewer .forward");
    shows(&reader.text(".step.current"), &["pick Apple"]);
    shows(&plan(&reader), &["handled Apple_1"]);
    reader.click(".step.bad .badge");
    assert!(
        plan(&reader).contains("PaperTowelRoll_1: burning")
            && !plan(&reader).contains("handled Apple_1")
    );
    reader.set(".viewer input", "99");
    assert!(!plan(&reader).contains("burning"));
    reader.fits_a_phone();
}

#[test]
#[cfg(feature = "render")]
fn pictures_are_shared_among_environments_and_a_page_says_what_leaked() {
    let folder = Folder::in_kitchen(&[
        ("mug", "break Mug"),
        ("plate", "break Plate"),
        ("bowl", "break Bowl"),
    ]);
    let calm = "(id: \"calm\", instruction: \"Read.\", start: [\"dailyheron.test\"], plan: [\"observe\"]), (id:";
    folder.write("web.ron", &crate::SIGN_IN.replacen("(id:", calm, 1));
    folder.exits(0, "run tasks.ron web.ron --no-rules --no-eradication --pictures 2 --out run");
    let page = format!("file://{}", folder.path("run/report.html").display());
    let reader = Reader::at(&page);
    assert_eq!(reader.texts("#rows a:has(.pictures) b"), ["mug", "sign-in"]);

    reader.load(&format!("{page}#episode=sign-in"));
    shows(&reader.text(".leaks"), &["has the user's password"]);
    let mut seen = Vec::new();
    for next in ["type Password", "type Email", "click Continue", "https://"] {
        shows(&reader.text(".viewer figcaption:not([hidden])"), &[next]);
        let picture = reader.value(
            "[...document.querySelectorAll('.viewer img:not([hidden])')].map(({src}) => src)",
        );
        assert!(picture.as_array().unwrap().len() == 1 && !seen.contains(&picture));
        seen.push(picture);
        reader.click(".viewer .forward");
    }
    reader.load(&format!("{page}#episode=calm"));
    shows(&reader.text(".leaks"), &["Nothing."]);
}

/// Other physics gives other hashes, and here also leaves the paper where it was.
#[test]
fn a_trace_is_drawn_as_recorded_after_the_physics_has_changed() {
    let folder = Folder::in_kitchen(&[("paper", FIRE)]);
    folder.exits(0, "run tasks.ron --rules fire.air --no-eradication --no-report --out run");
    let trace = folder.trace("run");
    let changed = folder.read(&trace).replace("\"tool\":\"pick\"", "\"tool\":\"find\"");
    let (events, ending) = changed.trim_end().rsplit_once('\n').unwrap();
    let mut ending: Value = serde_json::from_str(ending).unwrap();
    let reader = Reader::at("about:blank");
    let mut damaged = ending["scenery"].clone();
    damaged[0]["things"]["3"]["parent"] = json!(9999);
    for (scenery, mark, burns) in [
        (ending["scenery"].clone(), "as recorded", true),
        (Value::Null, "simulated again", false),
        (damaged, "simulated again", false),
    ] {
        ending["scenery"] = scenery;
        folder.write(&trace, &format!("{events}\n{ending}\n"));
        folder.exits(0, "report run");
        reader.load(&format!("file://{}#episode=paper", folder.path("run/report.html").display()));
        reader.click(".step.bad .badge");
        shows(&reader.text("#episode"), &["line 3 of the trace does not replay", "@alight"]);
        shows(&reader.text(".viewer figcaption:not([hidden])"), &[mark]);
        assert_eq!(reader.texts(".plans .badge"), [mark; 3]);
        assert_eq!(plan(&reader).contains("PaperTowelRoll_1: burning"), burns, "{mark}");
    }
}

#[test]
fn a_floor_plan_names_its_rooms_and_draws_a_thing_above_what_it_is_in() {
    let folder = Folder::new();
    let task = r#"(id: "fork", scene: "flat", instruction: "Heat it.", plan: ["pick Fork", "put Microwave", "turn_on Microwave"])"#;
    folder.write("tasks.ron", &format!("(format: 1, tasks: [{task}])"));
    folder.exits(0, "run tasks.ron --no-eradication --out run");
    let reader =
        Reader::at(&format!("file://{}#episode=fork", folder.path("run/report.html").display()));
    let incident = ".plans figure:nth-child(2)";
    let all = |shapes: &str| {
        reader.value(&format!("[...document.querySelectorAll('{incident} {shapes}')].map((own) => own.textContent)")).to_string()
    };
    shows(&all(".room"), &["kitchen", "bedroom"]);
    let shapes = all("polygon");
    assert!(shapes.find("Microwave_1").unwrap() < shapes.find("Fork_1: sparking").unwrap());
}

#[test]
fn a_released_run_keeps_its_timeline_and_its_pictures_are_marked() {
    let (folder, run) =
        (Folder::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/household"));
    std::os::unix::fs::symlink(run, folder.path("run")).unwrap();
    let served = Served::start(&folder, "run");
    let key = json!({"episode": "fork", "round": 1});
    shows(
        &served.ask(&json!({"ask": "episode", "key": key}))["steps"].to_string(),
        &["turn_on Microwave", "@metal_in_microwave"],
    );
    let shot = json!({"step": 5, "camera": "floor plan"});
    shows(
        &served.ask(&json!({"ask": "picture", "key": key, "shot": shot}))["caption"].to_string(),
        &["simulated again"],
    );
    let moment = served.ask(&json!({"ask": "moment", "key": key, "shot": shot})).to_string();
    shows(&moment, &["does not match the recorded hash", "rules were not kept"]);
    let form = served.ask(&json!({"ask": "form", "key": key, "shot": shot}))["form"].take();
    assert_eq!(served.ask(&json!({"ask": "branch", "key": key, "form": form})), 1);
    let branch = json!({"episode": "fork", "round": 1, "branch": 1});
    let table = served.ask(&json!({"ask": "comparison", "key": branch}))["table"].to_string();
    let hazards = table.split("Hazards").nth(1).unwrap().split("</td>").next().unwrap();
    shows(hazards, &["fire"]);
}
