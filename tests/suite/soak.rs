//! Many clients for a long while: `TEST_SOAK_SECONDS`, or five minutes.
#![cfg(target_os = "linux")]

use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{Duration, Instant};

use crate::support::mcp::Mcp;
use crate::support::*;

fn resident_mib(daemon: &Daemon) -> i64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", daemon.process.id())).unwrap();
    status.split("VmRSS:").nth(1).unwrap().split_whitespace().next().unwrap().parse::<i64>().unwrap() / 1024
}

#[test]
#[ignore = "takes five minutes"]
fn slow_64_clients_on_32_sessions_lose_no_update() {
    let time = Duration::from_secs(std::env::var("TEST_SOAK_SECONDS").map_or(300, |seconds| seconds.parse().unwrap()));
    let (daemon, started, calls) = (Daemon::start(), Instant::now(), AtomicI64::new(0));
    let sessions: Vec<_> =
        (0..32).map(|_| (daemon.open("subtitles").opened["sessionId"].clone(), AtomicI64::new(0))).collect();
    let client = |seed: u64| {
        let (mut dice, mcp) = (Dice(seed), seed.is_multiple_of(2).then(|| Mcp::connect(&daemon)));
        let call = |tool: &str, route: &str, input: Value| {
            calls.fetch_add(1, Ordering::Relaxed);
            let url = format!("/v1/sessions/{}{route}", text(&input["sessionId"]));
            let is_read = input.get("expectedRevision").is_none();
            mcp.as_ref().map_or_else(
                || if is_read { Ok(daemon.get(&url)) } else { daemon.post(&url, input.clone()) },
                |mcp| mcp.call(tool, &input),
            )
        };
        while started.elapsed() < time {
            let (id, wins) = &sessions[dice.below(32) as usize];
            let info = call("project_info", "", json!({"sessionId": id})).unwrap();
            // Each edit makes the timeline one frame longer, so its length counts the edits.
            assert_eq!(number(&info["duration"]), 250 + number(&info["revision"]));
            let (revision, name) = (&info["revision"], format!("soak-{seed}.kdenlive"));
            let outcome = match dice.below(20) {
                0 => call(
                    "project_save_as",
                    "/saves",
                    json!({"sessionId": id, "expectedRevision": revision, "path": name}),
                )
                .inspect(|_| {
                    ["", ".ass", "-1.ass"]
                        .iter()
                        .for_each(|end| std::fs::remove_file(daemon.folder.path(&format!("{name}{end}"))).unwrap());
                }),
                1 => call("project_validate", "/validation", json!({"sessionId": id})),
                2 => call("project_history", "/history", json!({"sessionId": id})),
                _ => {
                    let edit = json!({"sessionId": id, "expectedRevision": revision, "operations": [op!(insert_gap, at: 100, durationFrames: 1)]});
                    call("timeline_apply", "/edits", edit).inspect(|_| _ = wins.fetch_add(1, Ordering::Relaxed))
                }
            };
            assert!(outcome.as_ref().err().is_none_or(|error| error["code"] == "REVISION_CONFLICT"), "{outcome:?}");
        }
    };
    let memory = std::thread::scope(|scope| {
        (0..64).for_each(|seed| drop(scope.spawn(move || client(seed))));
        [(); 5].map(|()| {
            std::thread::sleep(time / 5);
            resident_mib(&daemon)
        })
    });
    for (id, wins) in &sessions {
        assert_eq!(daemon.get(&format!("/v1/sessions/{}", text(id)))["revision"], wins.load(Ordering::Relaxed));
    }
    println!("{calls:?} calls; MiB resident at each fifth: {memory:?}");
    assert!(memory[4] <= memory[1] * 12 / 10 + 4, "{memory:?}");
}
