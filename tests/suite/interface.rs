//! The documents and schemas that clients go by, and settings.

use reqwest::Method;

use crate::support::mcp::Mcp;
use crate::support::*;

#[test]
fn the_committed_openapi_document_is_the_one_served() {
    let committed = std::fs::read_to_string(repository("openapi/openapi.json")).unwrap();
    let printed = String::from_utf8(run(command().arg("openapi"))).unwrap();
    assert!(printed == committed, "run: cargo run -- openapi > openapi/openapi.json");
    assert!(Daemon::start().bare(Method::GET, "/openapi.json").send().unwrap().text().unwrap() == committed);
}

#[test]
fn the_docs_page_needs_only_the_daemon() {
    let daemon = Daemon::start();
    let page = daemon.bare(Method::GET, "/docs").send().unwrap().text().unwrap();
    let links: Vec<_> = page.split('"').filter(|word| word.starts_with('/')).collect();
    assert_eq!((links.len(), page.contains("://")), (3, false));
    for link in links {
        assert!(
            daemon.bare(Method::GET, link).send().unwrap().error_for_status().unwrap().bytes().unwrap().len() > 1000
        );
    }
}

#[test]
fn the_tool_list_is_inside_what_clients_bear() {
    let daemon = Daemon::start();
    let mcp = Mcp::connect(&daemon);
    let tools = mcp.runtime.block_on(mcp.client.list_all_tools()).unwrap();
    assert!(tools.len() <= 20);
    assert!(mcp.client.peer_info().unwrap().instructions.as_ref().unwrap().len() < 2000);
    let (mut total, document) = (0, daemon.get("/openapi.json").to_string());
    for tool in &tools {
        let (schema, description) = (tool.schema_as_json_value().to_string(), tool.description.as_deref().unwrap());
        assert!(schema.len() < 5000 && (1..2000).contains(&description.len()), "{}: {}", tool.name, schema.len());
        for keyword in ["const", "$ref", "format", "null", "oneOf", "anyOf"] {
            assert!(!schema.contains(&format!("\"{keyword}\"")), "{} has {keyword}", tool.name);
        }
        assert_eq!(tool.input_schema["type"], "object");
        assert_eq!(
            tool.output_schema.as_ref().map(|it| &it["type"]),
            (tool.name != "timeline_view").then_some(&json!("object"))
        );
        assert!(document.contains(&format!("\"operationId\":\"{}\"", tool.name)));
        total += schema.len() + description.len();
    }
    assert!(total < 20_000, "{total}");
}

#[test]
fn every_operation_has_an_example_that_is_well_formed_and_a_line_in_the_manual() {
    let daemon = Daemon::start();
    let (session, manual) = (daemon.open("layers"), std::fs::read_to_string(repository("docs/operations.md")).unwrap());
    for listed in list(&daemon.get("/v1/reference")["operations"]) {
        let name = text(&listed["signature"]).split('(').next().unwrap();
        let example = &daemon.get(&format!("/v1/reference?operation={name}"))["operations"][0]["example"];
        let outcome = session.post("edits", json!({"operations": [example], "dryRun": true}));
        assert!(outcome.as_ref().err().is_none_or(|error| error.get("signature").is_none()), "{outcome:?}");
        assert!(
            manual.contains(&format!("`{}`", text(&listed["signature"]).replace(',', ", "))),
            "{}",
            listed["signature"]
        );
    }
}

#[test]
fn a_wrong_operation_is_told_its_index_field_and_signature() {
    let daemon = Daemon::start();
    let session = daemon.open("plain");
    for (wrong, field) in [
        (op!(split_clip, clipId: "clip1", ofset: 5), "ofset"),
        (op!(split_clip, clipId: "clip1"), "offset"),
        (op!(split_clip, clipId: "clip1", offset: 1_i64 << 40), "offset"),
        (op!(split_clip, clipId: "clip1", offset: 1.5), "offset"),
    ] {
        let error = session.try_apply([op!(set_guide, at: 1, text: "a"), wrong]).unwrap_err();
        let told = ["code", "operation", "field", "signature"].map(|detail| &error[detail]);
        assert_eq!(json!(told), json!(["INVALID_ARGUMENT", 1, field, "split_clip(clipId,offset,as?)"]));
    }
    assert_eq!(session.info()["guides"], json!([]));
    assert!(text(&daemon.post("/v1/sessions", json!({"path": "a", "pth": 1})).unwrap_err()["message"]).contains("pth"));
}

#[test]
fn pages_add_up_to_the_whole() {
    let daemon = Daemon::start();
    let session = daemon.open("sources");
    let ids = |info: &Value| {
        list(&info["tracks"]).iter().flat_map(|it| list(&it["clips"])).map(|it| it["id"].clone()).collect::<Vec<_>>()
    };
    let (mut page, mut clips, mut media) = (session.get("?limit=5"), Vec::new(), Vec::new());
    let first_cursor = text(&page["nextCursor"]).to_owned();
    loop {
        clips.extend(ids(&page));
        media.extend(list(&page["media"]).to_vec());
        let Some(cursor) = page["nextCursor"].as_str() else { break };
        page = session.get(&format!("?limit=5&cursor={cursor}"));
    }
    assert_eq!((clips, json!(media)), (ids(&session.info()), session.info()["media"].clone()));
    assert_eq!(ids(&session.get("?trackId=V1&start=39&end=41")), [session.id("V1", 0), session.id("V1", 1)]);
    session.cut(&[(0, 1)]);
    let stale = daemon.call(Method::GET, &format!("{}?cursor={first_cursor}", session.url), None);
    assert_eq!(stale.unwrap_err()["code"], "REVISION_CONFLICT");
}

#[test]
fn files_are_found_by_kind_and_name() {
    let daemon = Daemon::start();
    daemon.folder.write("deep/er/Take.MP4", "x");
    daemon.folder.write(".hidden/take.mp4", "x");
    let found = daemon.get("/v1/files?kind=video&query=take");
    assert_eq!(found["files"], json!([{"path": daemon.folder.path("deep/er/Take.MP4"), "kind": "video", "bytes": 1}]));
    let page = daemon.get("/v1/files?kind=project&limit=5");
    let rest = daemon.get(&format!("/v1/files?kind=project&cursor={}", text(&page["nextCursor"])));
    assert_eq!(5 + list(&rest["files"]).len() as i64, number(&page["count"]));
}

#[test]
fn flags_beat_variables_which_beat_the_file() {
    let folder = Folder::new();
    let example = std::fs::read_to_string(repository("config/kdenlive-mcp.toml")).unwrap();
    folder.write("config.toml", example.replace("\n# state_dir = ", "\nstate_dir = \"from-file\" # "));
    let state = |variable: Option<&str>, flag: Option<&str>| {
        let mut doctor = command();
        doctor.arg("doctor").arg("--config").arg(folder.path("config.toml"));
        doctor.envs(variable.map(|it| ("KDENLIVE_MCP_STATE_DIR", it))).args(flag.map(|it| format!("--state-dir={it}")));
        String::from_utf8(run(&mut doctor)).unwrap().trim().rsplit(' ').next().unwrap().to_owned()
    };
    assert_eq!(state(None, None), folder.path("from-file").to_str().unwrap());
    assert_eq!([state(Some("variable"), None), state(Some("variable"), Some("flag"))], ["variable", "flag"]);

    // Every setting of the example is one that the program knows.
    let settings =
        example.lines().map(|line| line.strip_prefix("# ").filter(|rest| rest.contains(" = ")).unwrap_or(line));
    folder.write("config.toml", settings.collect::<Vec<_>>().join("\n"));
    assert_eq!(state(None, Some("flag")), "flag");
}

#[test]
fn health_tells_whether_a_daemon_answers() {
    let daemon = Daemon::start();
    let address = daemon.url.trim_start_matches("http://").to_owned();
    let is_healthy = || command().args(["health", "--listen", &address]).output().unwrap().status.success();
    assert!(is_healthy());
    drop(daemon);
    assert!(!is_healthy());
}

#[test]
fn a_missing_program_is_one_clear_error() {
    let daemon = Daemon::with(&["--melt", "/no/melt", "--ffmpeg", "/no/ffmpeg"]);
    let session = daemon.open("plain");
    for error in [
        session.post("media", json!({"paths": ["still.png", "proxy.mp4"]})),
        session.post("renders", json!({"path": "out.mp4"})),
        session.post("analyses", json!({"kind": "scenes", "trackId": "V1"})),
        daemon.call(Method::GET, &format!("{}/view?kind=frames", session.url), None),
    ] {
        let error = error.unwrap_err();
        assert!(error["code"] == "MISSING_PROGRAM" && text(&error["message"]).contains("install the"), "{error}");
    }
    assert_eq!(list(&session.post("media", json!({"paths": ["still.png", "music.ogg"]})).unwrap()["sources"]).len(), 2);
    assert!(
        String::from_utf8(run(command().args(["doctor", "--melt", "/no/melt"]))).unwrap().contains("missing  /no/melt")
    );
}

#[test]
fn the_timeline_picture_marks_what_changed() {
    let daemon = Daemon::start();
    let session = daemon.open("subtitles");
    session.apply([op!(add_title, trackId: "V2", at: 10, durationFrames: 100, text: "</text><&")]);
    let pixels = |query: &str, color: (u8, u8, u8)| {
        let png = daemon.request(Method::GET, &format!("{}/view?kind=timeline{query}", session.url)).send().unwrap();
        assert_eq!(png.headers()["content-type"], "image/png");
        let picture = resvg::tiny_skia::Pixmap::decode_png(&png.bytes().unwrap()).unwrap();
        let below_legend = picture.pixels().iter().skip(picture.width() as usize * 40);
        below_legend.filter(|it| (it.red(), it.green(), it.blue()) == color).count()
    };
    let marked_pixels = |query: &str| pixels(query, (0xff, 0xd2, 0x4a));
    assert_eq!(
        (marked_pixels(""), marked_pixels("&sinceRevision=1"), marked_pixels("&sinceRevision=0&start=150")),
        (0, 0, 0)
    );
    assert!(marked_pixels("&sinceRevision=0") > 500);
    session.apply([op!(remove_clip, clipId: session.id("V2", 0))]);
    assert_eq!(
        ["0", "1"].map(|revision| pixels(&format!("&sinceRevision={revision}"), (0xff, 0x6b, 0x5e)) > 20),
        [false, true]
    );
}
