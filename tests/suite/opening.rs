//! What opens, what is refused, and what validation finds.

use crate::support::*;

fn statuses(session: &Session) -> Vec<(String, String)> {
    let state = |media: &Value| (text(&media["resource"]).to_owned(), text(&media["status"]).to_owned());
    list(&session.get("/validation")["media"])
        .iter()
        .filter(|media| media["status"] != "generated")
        .map(state)
        .collect()
}

#[test]
fn a_bad_file_gets_the_code_of_its_fault_and_takes_no_session() {
    let daemon = Daemon::with(&["--limit", "project_bytes=200000", "--limit", "project_elements=5000"]);
    let good = daemon.folder.read("plain.kdenlive");
    let inside = |text: &str| good.replace("</mlt>", &format!("{text}</mlt>")).into_bytes();
    let version = |number: &str| good.replace("version\">1.1<", &format!("version\">{number}<")).into_bytes();
    for (content, code) in [
        (Vec::new(), "INVALID_XML"),
        (good[..good.len() / 2].into(), "INVALID_XML"),
        (inside("&nbsp;"), "INVALID_XML"),
        (good.encode_utf16().flat_map(u16::to_le_bytes).chain([0xff]).collect(), "INVALID_ENCODING"),
        (good.replace("utf-8", "iso-8859-1").into(), "INVALID_ENCODING"),
        (good.replace("<mlt ", "<!DOCTYPE mlt [<!ENTITY a 'b'>]><mlt ").into(), "UNSAFE_XML"),
        (inside(&("<a>".repeat(128) + &"</a>".repeat(128))), "XML_LIMIT"),
        (inside(&"<a/>".repeat(5000)), "XML_LIMIT"),
        (inside(&" ".repeat(200_000)), "INPUT_LIMIT"),
        (inside("<playlist id=\"playlist0\"/>"), "DUPLICATE_ID"),
        (good.replace("producer=\"playlist0\"", "producer=\"nothing\"").into(), "BROKEN_REFERENCE"),
        (b"<svg/>".into(), "INVALID_PROJECT"),
        (b"<mlt/>".into(), "INVALID_PROJECT"),
        (good.replace("frame_rate_den=\"1\"", "frame_rate_den=\"0\"").into(), "INVALID_PROJECT"),
        (version("0.95"), "UNSUPPORTED_VERSION"),
        (version("1.2"), "UNSUPPORTED_VERSION"),
    ] {
        daemon.folder.write("bad.kdenlive", content);
        let error = daemon.post("/v1/sessions", json!({"path": "bad.kdenlive"})).unwrap_err();
        assert!(error["code"] == code && text(&error["message"]).contains("bad.kdenlive"), "{code}: {error}");
    }
    for (path, code) in [("none.kdenlive", "NOT_FOUND"), ("music.ogg", "INVALID_EXTENSION"), ("", "INVALID_ARGUMENT")] {
        assert_eq!(daemon.post("/v1/sessions", json!({"path": path})).unwrap_err()["code"], code);
    }
    assert_eq!(daemon.get("/v1/sessions")["sessions"], json!([]));
}

#[test]
fn media_resolve_as_kdenlive_resolves_them() {
    let folder = Folder::new();
    let map = format!("--path-map=D:\\Media={}", folder.path("mounted").display());
    let daemon = Daemon::spawn(folder.command().arg(map), &folder);
    let (good, living) = (folder.read("plain.kdenlive"), folder.path("elsewhere").display().to_string());
    folder.write("elsewhere/only-there.mp4", "x");
    folder.write("mounted/mapped.mp4", "x");
    folder.write("sub/deep.mp4", "x");
    folder.write("sub/shot007.png", "x");
    for (root, resource, status) in [
        ("", "counter.mp4", "present"),
        ("/gone/film", "counter.mp4", "present"),
        ("/gone/film", "/gone/film/sub/deep.mp4", "present"),
        ("/gone/root", "/gone/root/../root/counter.mp4", "present"),
        ("C:/Users/user/film", "sub\\deep.mp4", "present"),
        ("C:\\Users\\user\\film", "C:\\Users\\user\\film\\counter.mp4", "present"),
        ("C:/Users/user/film", "C:/Users/user/counter.mp4", "missing"),
        ("$CURRENTPATH", "$CURRENTPATH/counter.mp4", "present"),
        ("", "D:/Media/mapped.mp4", "present"),
        (&living, "only-there.mp4", "present"),
        (&living, "counter.mp4", "missing"),
        ("", "50%discount.mp4", "missing"),
        ("", "sub/shot%03d.png?begin=7", "present"),
        ("", "../outside/counter.mp4", "forbidden"),
        ("", "https://example.invalid/counter.mp4", "unsupported"),
    ] {
        let project =
            good.replace("<mlt ", &format!("<mlt root=\"{root}\" ")).replace(">counter.mp4<", &format!(">{resource}<"));
        folder.write("moved.kdenlive", project);
        let session = daemon.open("moved");
        assert!(
            statuses(&session).contains(&(resource.into(), status.into())),
            "{root} {resource}: {:?}",
            statuses(&session)
        );
    }
}

#[test]
fn validation_finds_what_kdenlive_would_drop_and_none_of_it_blocks_an_edit() {
    for (name, old, new, code) in [
        ("plain", "\"2:0:-1\"", "\"2:7:-1\"", "DANGLING_GROUP"),
        ("mixes", "in=\"00:00:02.400\" out=\"00:00:03.200\"", "in=\"100\" out=\"110\"", "STRAY_MIX"),
        ("plain", "out=\"00:00:09.960\" producer=", "out=\"299\" producer=", "PAST_SOURCE_END"),
        ("layers", "\"b_track\">4", "\"b_track\">9", "STRAY_COMPOSITION"),
        ("subtitles", "\"id\": 1", "\"id\": 2", "MISSING_SUBTITLES"),
        ("subtitles", "\"pos\": 10", "\"pos\": ten", "UNREADABLE"),
    ] {
        let daemon = Daemon::start();
        assert_eq!(daemon.open(name).get("/validation")["valid"], true);
        daemon.folder.patch(&format!("{name}.kdenlive"), old, new);
        let session = daemon.open(name);
        let found = session.get("/validation");
        assert!(found["valid"] == false && found["problems"][0]["code"] == code, "{code}: {found}");
        session.cut(&[(200, 210), (220, 230)]);
        session.save("out");
    }
}

#[test]
fn files_named_by_effects_and_subtitles_count_as_media() {
    let daemon = Daemon::start();
    daemon.folder.write("warm.cube", "");
    let session = daemon.open("subtitles");
    session.apply([op!(add_effect, target: "V1", effect: "grade", params: json!({"av.file": "warm.cube"}))]);
    std::fs::remove_file(daemon.folder.path("warm.cube")).unwrap();
    let found = statuses(&session);
    assert!(
        found.contains(&("warm.cube".into(), "missing".into()))
            && found.contains(&("subtitles.kdenlive.ass".into(), "present".into()))
    );
}
