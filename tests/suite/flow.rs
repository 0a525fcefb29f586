//! A whole edit, over each transport.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use reqwest::Method;

use crate::support::mcp::Mcp;
use crate::support::*;

/// Open, validate, import, the five basic operations, save and close.
fn edit(daemon: &Daemon, call: &dyn Fn(&str, Value) -> Result<Value, Value>) {
    let (folder, original) = (&daemon.folder, daemon.folder.read("plain.kdenlive"));
    sound::write_wav(&folder.path("tone.wav"), &sound::tone(880.0, 0.5, 100), 2, 16);
    let opened = call("project_open", json!({"path": "plain.kdenlive"})).unwrap();
    let labels: Vec<_> = list(&opened["tracks"]).iter().map(|track| text(&track["label"])).collect();
    assert_eq!(
        (labels, &opened["revision"], &opened["duration"]),
        (vec!["A2", "A1", "V1", "V2"], &json!(0), &json!(250))
    );
    let (id, clip) = (&opened["sessionId"], &opened["tracks"][1]["clips"][0]["id"]);
    assert_eq!(call("project_validate", json!({"sessionId": id})).unwrap()["valid"], true);

    let imported =
        call("project_import_audio", json!({"sessionId": id, "expectedRevision": 0, "path": "tone.wav"})).unwrap();
    assert_eq!((&imported["revision"], &imported["durationFrames"]), (&json!(1), &json!(100)));
    let operations = [
        op!(insert_audio_clip, trackId: "A2", sourceId: imported["sourceId"], at: 10, sourceIn: 0, sourceOut: 100),
        op!(remove_ranges, trackId: "A2", ranges: ranges(&[(50, 60), (0, 5)])),
        op!(split_clip, clipId: clip, offset: 200, as: "tail"),
        op!(set_clip_audio, clipId: "$tail", gainDb: -6, fadeInFrames: 5, fadeOutFrames: 10),
        op!(replace_audio_clip, clipId: "$tail", sourceId: imported["sourceId"], sourceIn: 20),
    ];
    let batch = json!({"sessionId": id, "expectedRevision": 1, "operations": operations});
    assert_eq!(
        call("timeline_apply", batch.clone()).unwrap()["changes"]["counts"],
        json!({"created": 4, "changed": 2, "removed": 0})
    );
    assert_eq!(call("timeline_apply", batch).unwrap_err()["code"], "REVISION_CONFLICT");

    let saved =
        call("project_save_as", json!({"sessionId": id, "expectedRevision": 2, "path": "out.kdenlive"})).unwrap();
    assert_eq!((&saved["bytes"], &saved["warnings"]), (&json!(folder.read("out.kdenlive").len()), &json!([])));
    assert_eq!(call("project_close", json!({"sessionId": id})), Ok(json!({"closed": true})));
    assert_eq!(call("project_close", json!({"sessionId": id})).unwrap_err()["code"], "UNKNOWN_SESSION");

    assert_eq!(folder.read("plain.kdenlive"), original);
    let reopened = daemon.open("out");
    assert_eq!(reopened.layout("A2"), [(5, 45, 0), (45, 95, 50)]);
    assert_eq!(reopened.layout("A1"), [(0, 200, 0), (200, 250, 20)]);
    assert_eq!(reopened.layout("V1"), [(0, 200, 0), (200, 250, 200)]);
    let tail = &reopened.clips("A1")[1];
    assert_eq!(tail["audio"], json!({"gainDb": -6.0, "fadeInFrames": 5, "fadeOutFrames": 10}));
    assert_eq!((&tail["sourceId"], &tail["linkedClipId"]), (&reopened.source("tone.wav"), &reopened.id("V1", 1)));
}

#[test]
fn over_rest_by_the_routes_that_openapi_gives() {
    let daemon = Daemon::start();
    let document = daemon.get("/openapi.json");
    edit(&daemon, &|tool, mut input| {
        let paths = document["paths"].as_object().unwrap().iter();
        let mut routes =
            paths.flat_map(|(path, methods)| methods.as_object().unwrap().iter().map(move |it| (path, it)));
        let (path, (method, _)) = routes.find(|(_, (_, operation))| operation["operationId"] == tool).unwrap();
        let id = input.as_object_mut().unwrap().remove("sessionId").unwrap_or(json!(""));
        let method: Method = method.to_uppercase().parse().unwrap();
        daemon.call(method.clone(), &path.replace("{sessionId}", text(&id)), (method == Method::POST).then_some(input))
    });
}

#[test]
fn over_mcp() {
    let daemon = Daemon::start();
    let mcp = Mcp::connect(&daemon);
    edit(&daemon, &|tool, input| mcp.call(tool, &input));
}

#[test]
fn over_standard_input() {
    let daemon = Daemon::start();
    let mut child = daemon.folder.command().arg("stdio").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let pipes =
        std::cell::RefCell::new((child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines()));
    let ask = |method: &str, params: Value| {
        let (input, output) = &mut *pipes.borrow_mut();
        writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})).unwrap();
        serde_json::from_str::<Value>(&output.next().unwrap().unwrap()).unwrap()["result"].take()
    };
    ask(
        "initialize",
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}),
    );
    writeln!(pipes.borrow_mut().0, "{}", json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).unwrap();
    edit(&daemon, &|tool, input| {
        let result = ask("tools/call", json!({"name": tool, "arguments": input}));
        let reply = serde_json::from_str(text(&result["content"][0]["text"])).unwrap();
        if result["isError"] == true { Err(reply) } else { Ok(reply) }
    });
    drop(pipes);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_session_is_the_same_on_both_transports() {
    let daemon = Daemon::start();
    let (session, mcp) = (daemon.open("mixes"), Mcp::connect(&daemon));
    assert_eq!(mcp.call("project_info", &json!({"sessionId": session.opened["sessionId"]})), Ok(session.get("")));
    assert_eq!(mcp.call("session_list", &json!({})).unwrap()["sessions"][0]["sessionId"], session.opened["sessionId"]);
}

#[test]
#[cfg(unix)]
#[ignore = "needs curl"]
fn the_calls_printed_for_the_sample_work() {
    let folder = Folder::new();
    let mut bare = command();
    bare.args(["--listen", "127.0.0.1:0", "--log", "warn", "--state-dir"])
        .arg(folder.state())
        .env("TMPDIR", folder.outside(""));
    let mut daemon = Daemon::spawn(&mut bare, &folder);
    let lines = (&mut daemon.stdout).lines().map(Result::unwrap).take_while(|line| !line.starts_with("Or give"));
    let script: Vec<_> = lines.filter(|line| line.starts_with("  ")).collect();
    assert!(!script.concat().contains(std::fs::read_to_string(folder.state().join("token")).unwrap().trim()));
    let printed = String::from_utf8(run(Command::new("sh").arg("-c").arg(script.join("\n")))).unwrap();
    let replies: Vec<Value> = printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!((&replies[0]["duration"], &replies[1]["warnings"]), (&json!(200), &json!([])));
}
