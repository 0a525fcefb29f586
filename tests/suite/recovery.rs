//! No work is lost: not to a restart, a crash, or a session that was forgotten.

use std::time::Duration;

use crate::support::*;

fn copies(folder: &Folder) -> usize {
    folder.names("../state/recovery").iter().filter(|name| name.ends_with(".json")).count()
}

fn resume<'a>(daemon: &'a Daemon, name: &str) -> Session<'a> {
    daemon.try_open(json!({"path": format!("{name}.kdenlive"), "resume": true})).unwrap()
}

#[test]
fn unsaved_edits_survive_a_crash() {
    let crashing = Daemon::start();
    let (folder, session) = (crashing.folder.clone(), crashing.open("subtitles"));
    session.cut(&[(25, 50)]);
    let edited = session.outline();
    eventually("a recovery copy was written", || copies(&folder) == 1);
    for daemon in [&crashing, &Daemon::spawn(&mut folder.command(), &folder)] {
        assert!(daemon.open("subtitles").opened.get("recovery").is_none(), "an open session's edits are not lost ones");
    }
    drop(crashing);

    let daemon = Daemon::spawn(&mut folder.command(), &folder);
    let plain = daemon.open("subtitles");
    assert_eq!((&plain.opened["recovery"]["revision"], &plain.opened["duration"]), (&json!(1), &json!(250)));
    plain.close();
    let resumed = resume(&daemon, "subtitles");
    assert_eq!(resumed.outline(), edited);
    assert!(resumed.get("/history").to_string().contains("Removed 25 frames"));
    resumed.assert_round_trip("out");
    assert_eq!(copies(&folder), 0);
}

#[test]
#[cfg(unix)]
fn stopping_writes_what_is_unsaved_even_of_a_new_project() {
    let mut stopping = Daemon::start();
    let folder = stopping.folder.clone();
    stopping
        .create((640, 360), (25, 1))
        .apply([op!(add_color, trackId: "V1", at: 0, durationFrames: 9, color: "#000000")]);
    for name in ["plain", "mixes", "mixes"] {
        stopping.open(name).cut(&[(0, 10)]);
    }
    let closed = stopping.open("layers");
    closed.cut(&[(0, 10)]);
    closed.close();
    assert!(stopping.terminate().success());
    assert_eq!(copies(&folder), 4);

    let daemon = Daemon::spawn(&mut folder.command(), &folder);
    assert!(
        text(&daemon.post("/v1/sessions", json!({"path": "new.kdenlive"})).unwrap_err()["message"]).contains("resume")
    );
    resume(&daemon, "new").assert_round_trip("new");
    let discard = || {
        daemon.try_open(json!({"path": "mixes.kdenlive", "discardRecovery": true})).unwrap().opened["recovery"]
            .is_null()
    };
    assert_eq!([discard(), discard()], [false, true], "only what was reported may be discarded");
    folder.patch("plain.kdenlive", "</mlt>", " </mlt>");
    let stale = resume(&daemon, "plain");
    assert_eq!(stale.post("saves", json!({"path": "out.kdenlive"})).unwrap_err()["code"], "EXTERNAL_CHANGE");
    stale.close();
    assert_eq!(copies(&folder), 0);
}

#[test]
#[cfg(unix)]
fn a_resumed_session_sees_changed_subtitles_and_a_new_project_can_be_discarded() {
    let mut stopping = Daemon::start();
    let folder = stopping.folder.clone();
    stopping.open("subtitles").cut(&[(0, 10)]);
    stopping.create((640, 360), (25, 1)).apply([op!(set_guide, at: 0, text: "Kept")]);
    assert!(stopping.terminate().success());

    let daemon = Daemon::spawn(&mut folder.command(), &folder);
    folder.patch("subtitles.kdenlive.ass", "Four", "Five");
    let stale = resume(&daemon, "subtitles");
    assert_eq!(stale.post("saves", json!({"path": "out.kdenlive"})).unwrap_err()["code"], "EXTERNAL_CHANGE");
    stale.close();
    assert_eq!(daemon.create((640, 360), (25, 1)).opened["recovery"]["revision"], 1);
    daemon.post("/v1/sessions", json!({"path": "new.kdenlive", "discardRecovery": true})).unwrap_err();
    assert_eq!(copies(&folder), 0);
}

#[test]
fn the_daemon_does_not_start_where_it_could_keep_no_copy() {
    let folder = Folder::new();
    folder.write("../state/recovery", "a file in the way");
    let output = folder.command().output().unwrap();
    assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains("cannot be kept"));
}

#[test]
fn the_longest_idle_session_makes_room_and_its_edits_are_kept() {
    let daemon = Daemon::with(&["--limit", "idle_seconds=0"]);
    let forgotten = daemon.open("mixes");
    forgotten.cut(&[(0, 10)]);
    (0..32).for_each(|_| drop(daemon.open("plain")));
    assert_eq!(forgotten.try_apply([op!(set_guide, at: 0, text: "")]).unwrap_err()["code"], "UNKNOWN_SESSION");
    assert_eq!(resume(&daemon, "mixes").opened["duration"], 240);
    assert_eq!(list(&daemon.get("/v1/sessions")["sessions"]).len(), 32);
}

#[test]
fn open_projects_share_a_budget_of_bytes() {
    let daemon = Daemon::with(&["--limit", "total_bytes=60000"]);
    let (first, _second) = (daemon.open("plain"), daemon.open("plain"));
    assert_eq!(daemon.post("/v1/sessions", json!({"path": "plain.kdenlive"})).unwrap_err()["code"], "SESSION_LIMIT");
    first.close();
    eventually("there was room again", || daemon.post("/v1/sessions", json!({"path": "plain.kdenlive"})).is_ok());
}

#[test]
fn killed_while_saving_each_file_is_whole_or_absent() {
    let folder = Folder::new();
    let (source, subtitles) = (folder.read("legacy.kdenlive"), folder.read("legacy.kdenlive.srt"));
    let (mut dice, mut whole, mut absent) = (Dice(6), 0, 0);
    for round in 0..200 {
        let mut daemon = Daemon::spawn(&mut folder.command(), &folder);
        let url = format!("{}{}/saves", daemon.url, daemon.open("legacy").url);
        let saver = std::thread::spawn(move || {
            let client = reqwest::blocking::Client::builder().no_proxy().build().unwrap();
            let body = |n| json!({"expectedRevision": 0, "path": format!("{round}-{n}.kdenlive")});
            (0..).take_while(|n| client.post(&url).bearer_auth(TOKEN).json(&body(*n)).send().is_ok()).count()
        });
        std::thread::sleep(Duration::from_micros(dice.below(30_000) as u64));
        daemon.process.kill().unwrap();
        let answered = saver.join().unwrap();
        for n in 0..=answered {
            let name = format!("{round}-{n}.kdenlive");
            if n == answered && !folder.path(&name).exists() {
                absent += 1;
                continue;
            }
            assert!(
                folder.read(&name) == source.replace("legacy.kdenlive", &name)
                    && folder.read(&format!("{name}.srt")) == subtitles
            );
            whole += 1;
        }
    }
    assert!(whole > 0 && absent > 0 && folder.read("legacy.kdenlive") == source);
}
