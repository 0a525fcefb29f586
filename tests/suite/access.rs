//! The token, the Host and Origin guard, the roots, and the limits on clients.

use std::io::{Read, Write};
use std::net::TcpStream;

use reqwest::Method;
use reqwest::blocking::RequestBuilder;

use crate::support::*;

fn refusal(request: RequestBuilder) -> (u16, String) {
    let response = request.send().unwrap();
    (
        response.status().as_u16(),
        response.json::<Value>().map_or(String::new(), |it| it["code"].as_str().unwrap_or_default().to_owned()),
    )
}

#[test]
fn every_route_but_three_needs_the_token() {
    let daemon = Daemon::start();
    let document = daemon.get("/openapi.json");
    let paths = document["paths"].as_object().unwrap().keys().map(String::as_str).filter(|path| *path != "/healthz");
    for path in paths.chain(["/mcp", "/nowhere"]) {
        for method in [Method::GET, Method::POST, Method::DELETE] {
            for token in [None, Some(""), Some(&TOKEN[1..]), Some(&format!("{TOKEN}x"))] {
                let request = token.into_iter().fold(daemon.bare(method.clone(), path), RequestBuilder::bearer_auth);
                assert_eq!(refusal(request), (401, "UNAUTHORIZED".into()), "{method} {path}");
            }
        }
    }
    assert_eq!(["/healthz", "/openapi.json", "/docs"].map(|path| refusal(daemon.bare(Method::GET, path)).0), [200; 3]);
}

#[test]
fn a_foreign_host_or_origin_is_refused_on_every_route() {
    let daemon = Daemon::with(&["--allow-host", "studio.test"]);
    for path in ["/healthz", "/openapi.json", "/docs", "/mcp", "/v1/sessions", "/nowhere"] {
        for (header, value) in [
            ("host", "other.test"),
            ("host", "localhost.other.test"),
            ("host", "other.test@localhost"),
            ("origin", "http://other.test"),
            ("origin", "http://localhost:1"),
            ("origin", "null"),
        ] {
            assert_eq!(
                refusal(daemon.request(Method::GET, path).header(header, value)),
                (403, "FORBIDDEN_HOST".into()),
                "{path} {value}"
            );
        }
    }
    for (header, value) in
        [("host", "studio.test:80"), ("host", "[::1]:9"), ("origin", &daemon.url.replace("127.0.0.1", "localhost"))]
    {
        assert_eq!(refusal(daemon.request(Method::GET, "/v1/sessions").header(header, value)).0, 200, "{value}");
    }
}

#[test]
fn no_auth_is_for_loopback_only() {
    let refused = command().args(["--no-auth", "--listen", "0.0.0.0:0"]).output().unwrap();
    assert!(!refused.status.success() && String::from_utf8_lossy(&refused.stderr).contains("loopback"));
    assert_eq!(refusal(Daemon::with(&["--no-auth"]).bare(Method::GET, "/v1/sessions")).0, 200);

    let folder = Folder::new();
    folder.write("config.toml", "no_auth = true");
    for (variable, status) in [(None, 200), (Some("false"), 401)] {
        let mut command = folder.command();
        command.arg("--config").arg(folder.path("config.toml")).envs(variable.map(|it| ("KDENLIVE_MCP_NO_AUTH", it)));
        assert_eq!(refusal(Daemon::spawn(&mut command, &folder).bare(Method::GET, "/v1/sessions")).0, status);
    }
}

#[test]
#[cfg(unix)]
fn the_token_is_made_once_kept_private_and_never_logged() {
    use std::os::unix::fs::PermissionsExt;
    let folder = Folder::new();
    let token = || {
        String::from_utf8(run(folder.command().env_remove("KDENLIVE_MCP_TOKEN").arg("token")))
            .unwrap()
            .trim()
            .to_owned()
    };
    assert!(token().len() >= 32 && token() == token());
    assert_eq!(folder.state().join("token").metadata().unwrap().permissions().mode() & 0o777, 0o600);

    let log = std::fs::File::create(folder.path("log")).unwrap();
    let mut command = folder.command();
    let mut daemon = Daemon::spawn(
        command.env_remove("KDENLIVE_MCP_TOKEN").args(["--log=debug", "--log-json"]).stderr(log),
        &folder,
    );
    let reply = daemon.bare(Method::GET, "/v1/sessions").bearer_auth(token()).send().unwrap();
    daemon.bare(Method::GET, &format!("/v1/sessions?token={}", token())).send().unwrap();
    daemon.terminate();
    let lines: Vec<Value> = folder.read("log").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let called = lines.iter().find(|line| line["fields"]["tool"] == "session_list").unwrap();
    assert_eq!(called["span"]["id"], reply.headers()["x-request-id"].to_str().unwrap());
    assert!(!folder.read("log").contains(&token()));
}

/// Every argument that is a path, tried with one ending in `stem`.
fn errors_for(session: &Session, stem: &str) -> Vec<Value> {
    let (daemon, path) = (session.daemon, |extension: &str| format!("{stem}.{extension}"));
    let fps = json!({"numerator": 25, "denominator": 1});
    let outcomes = [
        daemon.post("/v1/sessions", json!({"path": path("kdenlive")})),
        daemon.post("/v1/projects", json!({"path": path("kdenlive"), "width": 64, "height": 64, "fps": fps})),
        daemon.call(Method::GET, &format!("/v1/files?path={}", path("d")), None),
        session.post("audio", json!({"path": path("wav")})),
        session.post("media", json!({"paths": [path("png")]})),
        session.post("saves", json!({"path": path("kdenlive")})),
        session.post("renders", json!({"path": path("mp4")})),
        session.try_apply([op!(import_subtitles, path: path("srt"))]),
        session.try_apply([op!(relink_media, path: path("d"))]),
        session.try_apply([op!(add_effect, target: "V1", effect: "grade", params: json!({"av.file": path("cube")}))]),
    ];
    outcomes.into_iter().map(Result::unwrap_err).collect()
}

const EXTENSIONS: [&str; 7] = ["kdenlive", "d", "wav", "png", "mp4", "srt", "cube"];

#[test]
#[cfg(unix)]
fn no_path_leads_outside_or_tells_what_is_there() {
    use std::os::unix::fs::symlink;
    let daemon = Daemon::start();
    let (folder, session) = (&daemon.folder, daemon.open("plain"));
    symlink(folder.outside(""), folder.path("door")).unwrap();
    for extension in EXTENSIONS {
        symlink(folder.outside(&format!("a.{extension}")), folder.path(&format!("link.{extension}"))).unwrap();
    }
    let stems = ["../outside/a", "door/a", "nothing/../../outside/a", "link", folder.outside("a").to_str().unwrap()]
        .map(str::to_owned);
    let all_errors = || stems.iter().flat_map(|stem| errors_for(&session, stem)).collect::<Vec<_>>();
    let while_absent = all_errors();
    assert!(while_absent.iter().all(|error| error["code"] == "FORBIDDEN_PATH"), "{while_absent:?}");
    for extension in EXTENSIONS {
        std::fs::copy(folder.path("plain.kdenlive"), folder.outside(&format!("a.{extension}"))).unwrap();
    }
    assert_eq!(all_errors(), while_absent);

    symlink(folder.path("mixes.kdenlive"), folder.path("inside.kdenlive")).unwrap();
    assert_eq!(daemon.open("inside").layout("V1").len(), 3);
}

#[test]
#[cfg(unix)]
fn special_files_are_refused_without_waiting() {
    let daemon = Daemon::start();
    for extension in EXTENSIONS {
        run(std::process::Command::new("mkfifo").arg(daemon.folder.path(&format!("pipe.{extension}"))));
    }
    for error in errors_for(&daemon.open("plain"), "pipe") {
        assert!(["INVALID_ARGUMENT", "ALREADY_EXISTS", "NOT_FOUND"].contains(&text(&error["code"])), "{error}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_link_swapped_in_mid_call_leads_nowhere() {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    let daemon = Daemon::start();
    let folder = &daemon.folder;
    folder.write("real/a.kdenlive", folder.read("plain.kdenlive"));
    std::fs::copy(folder.path("mixes.kdenlive"), folder.outside("a.kdenlive")).unwrap();
    std::os::unix::fs::symlink(folder.outside(""), folder.path("fake")).unwrap();
    let opened = std::thread::scope(|scope| {
        let caller = scope.spawn(|| {
            let sessions = (0..200).filter_map(|_| daemon.try_open(json!({"path": "real/a.kdenlive"})).ok());
            sessions
                .enumerate()
                .map(|(n, session)| {
                    assert_eq!(session.opened["tracks"][2]["clipCount"], 1, "the file outside was read");
                    let _ = session.post("saves", json!({"path": format!("{n}.kdenlive"), "allowStaleSource": true}));
                    session.close();
                })
                .count()
        });
        while !caller.is_finished() {
            renameat_with(CWD, folder.path("real"), CWD, folder.path("fake"), RenameFlags::EXCHANGE).unwrap();
            std::thread::sleep(std::time::Duration::from_micros(50));
        }
        caller.join().unwrap()
    });
    assert!(opened > 0);
    assert_eq!(folder.names("../outside"), ["a.kdenlive"]);
}

#[test]
fn large_bodies_and_floods_are_refused_alike_on_both_transports() {
    let daemon = Daemon::with(&["--limit", "body_bytes=1000", "--limit", "requests_per_second=5"]);
    for path in ["/v1/sessions", "/mcp"] {
        assert_eq!(refusal(daemon.request(Method::POST, path).body(vec![b' '; 1001])), (413, "INPUT_LIMIT".into()));
    }
    eventually("the rate was refused", || refusal(daemon.request(Method::GET, "/v1/sessions")) == (429, "BUSY".into()));
    eventually("calls were let in again", || refusal(daemon.request(Method::GET, "/v1/sessions")).0 == 200);
}

#[test]
fn slow_and_vanishing_clients_cost_only_their_own_calls() {
    let daemon = Daemon::with(&["--limit", "client_seconds=1"]);
    let head = format!(
        "POST /v1/sessions HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\nContent-Length: 25\r\n\r\n"
    );
    let send = |bytes: &str| {
        let mut stream = TcpStream::connect(daemon.url.trim_start_matches("http://")).unwrap();
        stream.write_all(bytes.as_bytes()).unwrap();
        stream
    };
    drop(send(&format!("{head}{{\"path\":\"plain.kdenlive\"}}")));
    let replies = [send(&head[..30]), send(&format!("{head}{{"))].map(|mut stream| {
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        reply
    });
    assert!(
        replies[0].is_empty() && replies[1].starts_with("HTTP/1.1 408") && replies[1].contains("INPUT_LIMIT"),
        "{replies:?}"
    );
    assert_eq!(daemon.open("plain").cut(&[(0, 50)])["duration"], 200);
}
