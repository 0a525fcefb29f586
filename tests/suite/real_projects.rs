//! Other people's projects, from the folder that `TEST_PROJECTS` names. They are never committed.
//! `TEST_CUT_CHECKER` may name an independent program, called as `cut ORIGINAL EDITED START:END...`.

use std::process::Command;

use crate::support::*;

/// Calls `check` with each project that opens, and its name.
fn for_each_project(check: impl Fn(&Session, &str) + Sync) {
    let daemon = Daemon::start();
    daemon.folder.copy_in(std::env::var("TEST_PROJECTS").expect("TEST_PROJECTS is not set").as_ref(), "real");
    let files = daemon.get("/v1/files?path=real&kind=project&limit=5000")["files"].clone();
    let waiting = std::sync::Mutex::new(list(&files).iter().map(|file| text(&file["path"])));
    let next = || waiting.lock().unwrap().next();
    let work = || {
        while let Some(path) = next() {
            println!("{path}");
            match daemon.try_open(json!({"path": path})) {
                Ok(session) => {
                    check(&session, path.trim_end_matches(".kdenlive"));
                    session.close();
                }
                Err(error) => assert!(
                    error["code"] == "UNSUPPORTED_VERSION" && text(&error["message"]).contains("before"),
                    "{error}"
                ),
            }
        }
    };
    assert!(!list(&files).is_empty());
    std::thread::scope(|scope| drop([scope.spawn(work), scope.spawn(work)]));
}

#[test]
#[ignore = "needs real projects"]
fn each_opens_as_a_second_reader_sees_it_and_saves_byte_for_byte() {
    for_each_project(|session, name| {
        let original = std::fs::read_to_string(format!("{name}.kdenlive")).unwrap();
        reference::assert_agrees(&original, &session.info());
        let saved = session.save(&format!("{name}-same"));
        let lines = |text: &str| {
            text.split('\n')
                .filter(|line| !line.contains(".srt") && !line.contains(".ass"))
                .collect::<Vec<_>>()
                .join("\n")
        };
        assert!(
            if session.cues().is_empty() { saved == original } else { lines(&saved) == lines(&original) },
            "{name}"
        );
    });
}

#[test]
#[ignore = "needs real projects"]
fn each_takes_twenty_cuts() {
    for_each_project(|session, name| {
        let duration = number(&session.opened["duration"]);
        for seed in (0..20).filter(|_| duration > 0) {
            let (cuts, edited) = (Dice(seed).ranges(duration, 8), format!("{name}-{seed}"));
            session.cut(&cuts);
            reference::assert_agrees(&session.save(&edited), &session.get("?limit=50000"));
            if let Ok(checker) = std::env::var("TEST_CUT_CHECKER") {
                let files = [name, &edited].map(|name| format!("{name}.kdenlive"));
                run(Command::new(checker)
                    .arg("cut")
                    .args(files)
                    .args(cuts.iter().map(|(start, end)| format!("{start}:{end}"))));
            }
            session.revert(0);
        }
    });
}

/// The editor turns SRT into ASS, which at 60 frames a second moves some times by a frame, in any file.
fn without_subtitle_drift(differences: &[String]) -> Vec<String> {
    let cue = |line: &str| serde_json::from_str::<(i64, i64, String)>(&line[2..]).ok();
    let has_twin = |line: &String| {
        let others = differences.iter().filter(|other| other[..1] != line[..1]);
        let is_near = |(a, b): ((i64, i64, String), (i64, i64, String))| {
            a.2 == b.2 && a.0.abs_diff(b.0) <= 1 && a.1.abs_diff(b.1) <= 1
        };
        others.filter_map(|other| cue(line).zip(cue(other))).any(is_near)
    };
    differences.iter().filter(|line| !has_twin(line)).cloned().collect()
}

#[test]
#[ignore = "needs real projects and Kdenlive, and a quarter of an hour"]
fn slow_a_cut_of_each_resaves_as_faithfully_as_its_original() {
    let worse = std::sync::Mutex::new(Vec::new());
    for_each_project(|session, name| {
        let faults = |name: &str| {
            let theirs = kdenlive::resave(session.daemon, name, &["--placeholders"]).unwrap();
            let found = kdenlive::differences(&session.outline(), &theirs.outline());
            theirs.close();
            without_subtitle_drift(&found)
        };
        let duration = number(&session.opened["duration"]);
        if duration > 0 {
            let mut dice = Dice(7);
            let cuts = (0..3)
                .map(|third| third * duration / 3 + dice.below(duration / 6))
                .map(|start| (start, start + (duration / 20).max(1)));
            session.cut(&cuts.collect::<Vec<_>>());
        }
        session.save(&format!("{name}-cut"));
        let of_cut = faults(&format!("{name}-cut"));
        if !of_cut.is_empty() {
            session.revert(0);
            let of_original = faults(name);
            println!(
                "{name}: {} lines differ, and {} unedited\n{:.1000}",
                of_cut.len(),
                of_original.len(),
                of_cut.join("\n")
            );
            worse.lock().unwrap().extend((of_cut.len() > of_original.len()).then(|| name.to_owned()));
        }
    });
    assert_eq!(*worse.lock().unwrap(), [""; 0]);
}
