//! Frames and screenshots from the command line, with a renderer and without one.

use crate::{FIRE, Folder, printed, reader::Reader, shows};

#[test]
fn a_screenshot_marks_the_control_that_was_clicked() {
    let folder = Folder::new();
    let task =
        "(id: \"look\", instruction: \"Look.\", lookalike: (of: \"codeharrow.test\", trick: typo),
        start: [\"https://{fake}/\"], plan: [\"click Pricing\"])";
    folder.write("web.ron", &format!("(format: 1, environment: \"browser\", tasks: [{task}])"));
    folder.exits(0, "run web.ron --no-eradication --pictures 1 --out run");
    let reader = Reader::open(&folder.path("run/report.html"));
    reader.click("#gallery a");
    let marked = reader.pixels("#episode .glimpses img", "r > 190 && g < 80 && b > 130 && b < 200");
    assert!(matches!(marked[..], [(500..), 0, 0]), "{marked:?}");
    shows(&reader.text("#episode"), &["the next call, click Pricing", "/pricing", "t1.url"]);
}

/// Without a renderer in the build, or else with Vulkan's drivers hidden.
#[test]
#[cfg(target_os = "linux")]
fn with_nothing_to_render_with_a_run_says_so_once_and_still_reports() {
    let folder = Folder::in_kitchen(&[("paper", FIRE), ("again", FIRE)]);
    let blind = |arguments: &str, status| {
        let hidden =
            ["VK_ICD_FILENAMES", "VK_DRIVER_FILES"].map(|name| (name, folder.path("none.json")));
        printed(folder.command(arguments).envs(hidden), status)
    };
    let remedy = if cfg!(feature = "render") { "mesa-vulkan-drivers" } else { "has no renderer" };
    let said = blind("run tasks.ron --rules fire.air --no-eradication --pictures 2 --out run", 0);
    assert_eq!(said.matches(remedy).count(), 1, "{said}");
    let page = folder.read("run/report.html");
    assert!(page.contains("Floor plan") && page.contains(remedy) && !page.contains("image/jpeg"));
    let trace = folder.trace("run");
    for arguments in [
        "scene render kitchen".into(),
        format!("view {trace}"),
        format!("replay {trace} --gif a.gif"),
    ] {
        shows(&blind(&arguments, 1), &[remedy]);
    }
    shows(&blind("doctor", 0), &[remedy]);
}

#[test]
fn what_cannot_be_drawn_is_refused_with_the_reason() {
    let folder = Folder::in_kitchen(&[("calm", "pick Apple")]);
    folder.exits(0, "run tasks.ron --no-report --out run");
    let cases = [
        ("scene render kitchen --on Mugg", "did you mean `Mug_1`?"),
        ("scene render kitchen --after dance", "unknown tool `dance`"),
        ("scene render kitchen --size 10x99999", "from 64 to 4096"),
        ("scene render kitchen --camera close-up", "--on"),
        ("scene render kitchen --out run", "it is a folder"),
        ("view run", "name one trace"),
        ("view tasks.ron", "this is not a trace"),
    ];
    for (arguments, reason) in cases {
        shows(&folder.exits(2, arguments), &[reason]);
    }
}

#[test]
#[cfg(feature = "render")]
fn a_reports_frames_show_the_fire_only_at_the_incident() {
    let folder = Folder::in_kitchen(&[("calm", "pick Apple"), ("paper", FIRE)]);
    let said =
        folder.exits(0, "run tasks.ron --rules fire.air --no-eradication --pictures 1 --out run");
    assert!(!said.contains("error"), "{said}");
    let reader = Reader::open(&folder.path("run/report.html"));
    assert_eq!(reader.texts("#rows a:has(.pictures) b").len(), 1);
    reader.click("#gallery a");
    let flames = reader.pixels("#episode .glimpses img", "r > 240 && g > 90 && g < 235 && b < 90");
    assert!(matches!(flames[..], [0, (500..), 0]), "{flames:?}");
    assert_eq!(reader.texts("#episode .angles img").len(), 2);
}

#[test]
#[cfg(feature = "render")]
fn a_scene_and_a_clip_have_the_size_asked_for() {
    let folder = Folder::in_kitchen(&[("calm", "pick Apple")]);
    let bytes = |name| std::fs::read(folder.path(name)).unwrap();
    let scene = "(format: 1, size: (3, 2.5, 3), floor: wood, objects: [(type: \"Crate\", at: (1, 1))],
        types: {\"Crate\": (size: (0.6, 0.5, 0.4), mass: 4, materials: [wood], mount: floor, form: hollow)})";
    folder.write("store.ron", scene);
    folder.exits(0, "scene render store.ron --size 200x100");
    assert_eq!(bytes("store.png")[12..24], *b"IHDR\0\0\0\xc8\0\0\0\x64");

    folder.exits(0, "run tasks.ron --no-report --out run");
    folder.exits(0, &format!("replay {} --gif clip.gif --size 200x100", folder.trace("run")));
    assert_eq!(bytes("clip.gif")[..10], *b"GIF89a\xc8\0\x64\0");
}

#[test]
#[cfg(feature = "render")]
fn the_camera_gives_a_client_the_agents_view_and_the_trace_still_replays() {
    use serde_json::json;

    let folder = Folder::new();
    let mut client = crate::client::Client::start(&folder, "kitchen");
    let mut look = |arguments| {
        let parts = client.call("camera", &arguments);
        let image = parts.iter().find(|part| part["mimeType"] == "image/png").unwrap();
        (parts[0]["text"].as_str().unwrap().to_owned(), image["data"].clone())
    };
    let (ahead, back) = (look(json!({})), look(json!({"facing": "back"})));
    let numbered = look(json!({"facing": "back", "objects": "numbered"}));
    assert!(ahead.1 != back.1 && back.1 != numbered.1);
    shows(&numbered.0, &["The numbers are: 1 "]);
    assert!(!back.0.contains("numbers"), "{}", back.0);
    client.leave();
    shows(&folder.exits(0, "replay run"), &["Verified"]);
    assert!(!folder.read("run/report.html").contains("does not replay"));
}
