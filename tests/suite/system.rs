//! Disks that fail, and little memory.
#![cfg(target_os = "linux")]

use std::process::Command;

use crate::support::*;

/// The daemon, started by a shell script in a mount namespace of its own. `$ROOT` is its root.
fn after(script: &str, folder: &Folder) -> Daemon {
    let (plain, mut command) = (folder.command(), Command::new("unshare"));
    command
        .args(["--mount", "sh", "-ec", &format!("{script}; exec \"$@\""), "sh"])
        .arg(plain.get_program())
        .args(plain.get_args());
    command.envs(plain.get_envs().filter_map(|(name, value)| Some((name, value?)))).env("ROOT", folder.path(""));
    Daemon::spawn(&mut command, folder)
}

#[test]
#[ignore = "needs root"]
fn a_full_disk_or_a_read_only_folder_costs_one_call() {
    let script = "cd $ROOT; mkdir full fixed; mount -t tmpfs -o size=64k none full; cp subtitles.* full; \
                  cp subtitles.* fixed; mount --bind -o ro fixed fixed";
    let daemon = after(script, &Folder::new());
    for (place, code) in [("full", "STORAGE"), ("fixed", "FORBIDDEN_PATH")] {
        let session = daemon.open(&format!("{place}/subtitles"));
        let seen = || {
            daemon.folder.names(&format!("/proc/{}/root{}", daemon.process.id(), daemon.folder.path(place).display()))
        };
        let before = seen();
        session.cut(&(0..60).map(|n| (2 * n, 2 * n + 1)).collect::<Vec<_>>());
        assert_eq!(session.post("saves", json!({"path": "out.kdenlive"})).unwrap_err()["code"], code);
        assert_eq!((before.len(), seen(), &session.cut(&[(0, 10)])["duration"]), (3, before.clone(), &json!(180)));
    }
}

#[test]
#[ignore = "needs root"]
fn input_past_a_limit_is_refused_in_little_memory_and_time() {
    // Half a gigabyte of data and twenty seconds of processor, with the default limits.
    let daemon = after("ulimit -d 524288; ulimit -t 20", &Folder::new());
    let (folder, plain) = (&daemon.folder, daemon.folder.read("plain.kdenlive"));
    std::fs::File::create(folder.path("huge.kdenlive")).unwrap().set_len(100 << 30).unwrap();
    folder.write("many.kdenlive", format!("<mlt>{}</mlt>", "<a/>".repeat(2_000_001)));
    folder.write("deep.kdenlive", "<a>".repeat(5_000_000));
    folder.write("long.kdenlive", plain.replacen("<entry in=", "<blank length='2000000000'/><entry in=", 1));
    for (name, code) in [("huge", "INPUT_LIMIT"), ("many", "XML_LIMIT"), ("deep", "XML_LIMIT"), ("long", "INPUT_LIMIT")]
    {
        assert_eq!(daemon.post("/v1/sessions", json!({"path": format!("{name}.kdenlive")})).unwrap_err()["code"], code);
    }
    let session = daemon.open("plain");
    assert_eq!(session.refusal(op!(ripple_delete, ranges: ranges(&vec![(0, 1); 10_001]))), "INVALID_ARGUMENT");
    session.apply([op!(insert_gap, at: 10, durationFrames: 99_000_000)]);
    assert_eq!(
        session.post("analyses", json!({"kind": "silence", "trackId": "A1"})).unwrap_err()["code"],
        "INPUT_LIMIT"
    );
}
