//! Every untouched byte is kept, and no file is ever replaced.

use crate::support::*;

const FIXTURES: [&str; 6] = ["plain", "mixes", "layers", "effects", "sources", "nested"];

/// A project as no editor would write it, but any XML reader must take it.
fn odd(xml: &str) -> String {
    let oddities = "<!-- a <note> -->\n  <property name='x:own' >caf\u{e9} &#x1F3AC;&amp;<![CDATA[<&>]]></property >\n  <?own data?>";
    let xml = xml.replace("<entry in=", "<!-- before -->\n  <entry kdenlive:own='&lt;1'  in=");
    let xml = xml
        .replace("</entry>", &format!("{oddities}</entry>"))
        .replace("</playlist>", &format!("{oddities}</playlist>"));
    format!("\u{feff}{xml}<!-- after -->").replace('\n', "\r\n")
}

#[test]
fn an_unedited_project_comes_out_byte_for_byte() {
    let daemon = Daemon::start();
    for name in FIXTURES {
        let original = odd(&daemon.folder.read(&format!("{name}.kdenlive")));
        daemon.folder.write("odd.kdenlive", &original);
        let session = daemon.open("odd");
        assert_eq!(session.outline(), daemon.open(name).outline());
        assert!(session.save(&format!("{name}-same")) == original);
        session.cut(&[(10, 20)]);
        session.revert(0);
        assert!(session.save(&format!("{name}-reverted")) == original);
    }
}

#[test]
fn an_edit_changes_only_its_own_elements() {
    let daemon = Daemon::start();
    let original = odd(&daemon.folder.read("mixes.kdenlive"));
    daemon.folder.write("odd.kdenlive", &original);
    let session = daemon.open("odd");
    session.apply([op!(set_clip_audio, clipId: session.id("A1", 1), gainDb: -0.000_000_1, fadeInFrames: 5)]);
    let saved = session.assert_round_trip("faded");
    let shared = saved.bytes().zip(original.bytes()).take_while(|(a, b)| a == b).count();
    assert!(saved.ends_with(&original[shared..]), "more than one place changed");
    assert_eq!(saved.matches("</filter>").count(), original.matches("</filter>").count() + 1);

    session.cut(&[(100, 110)]);
    let saved = session.assert_round_trip("cut");
    assert_eq!(saved.matches("<!-- before -->").count(), original.matches("<!-- before -->").count());
    // The two new pieces carry their clips' unknown children with them.
    assert_eq!(saved.matches("<![CDATA[<&>]]>").count(), original.matches("<![CDATA[<&>]]>").count() + 2);
    assert_eq!(saved.matches('\n').count(), saved.matches("\r\n").count());
}

#[test]
fn a_save_that_could_harm_is_refused_and_leaves_nothing() {
    let daemon = Daemon::start();
    let (folder, session) = (&daemon.folder, daemon.open("subtitles"));
    folder.write("sub/keep", "");
    folder.write("taken.kdenlive-1.ass", "mine");
    std::fs::hard_link(folder.path("subtitles.kdenlive"), folder.path("alias.kdenlive")).unwrap();
    std::fs::remove_file(folder.path("counter.mp4")).unwrap();
    let before = folder.names("");
    let refusal = |input: Value| session.post("saves", input).unwrap_err()["code"].clone();
    for (path, code) in [
        ("subtitles.kdenlive", "OVERWRITE_ORIGINAL"),
        ("alias.kdenlive", "OVERWRITE_ORIGINAL"),
        ("plain.kdenlive", "ALREADY_EXISTS"),
        ("taken.kdenlive", "ALREADY_EXISTS"),
        ("sub/out.kdenlive", "RELATIVE_MEDIA"),
        ("out.xml", "INVALID_EXTENSION"),
    ] {
        assert_eq!(refusal(json!({"path": path})), code, "{path}");
    }
    assert_eq!(refusal(json!({"path": "out.kdenlive", "requireMedia": true})), "INVALID_MEDIA");
    for changed in ["subtitles.kdenlive.ass", "subtitles.kdenlive"] {
        let original = folder.read(changed);
        folder.write(changed, original.replace('e', "E"));
        assert_eq!(refusal(json!({"path": "out.kdenlive"})), "EXTERNAL_CHANGE");
        folder.write(changed, original);
    }
    assert_eq!((folder.names(""), folder.read("taken.kdenlive-1.ass")), (before, "mine".into()));

    folder.write("subtitles.kdenlive", "gone");
    let saved = session.post("saves", json!({"path": "out.kdenlive", "allowStaleSource": true})).unwrap();
    assert_eq!(saved["warnings"], json!(["counter.mp4 is missing"]));
}

#[test]
fn what_could_not_be_opened_again_is_not_saved() {
    let size = std::fs::metadata(repository("fixtures/projects/plain.kdenlive")).unwrap().len();
    let daemon = Daemon::with(&["--limit", &format!("project_bytes={}", size + 100)]);
    let session = daemon.open("plain");
    session.cut(&[(10, 20), (30, 40), (50, 60)]);
    assert_eq!(session.post("saves", json!({"path": "out.kdenlive"})).unwrap_err()["code"], "INPUT_LIMIT");
    assert!(!daemon.folder.path("out.kdenlive").exists());
}

#[test]
#[cfg(unix)]
fn the_copy_has_the_mode_of_its_source() {
    use std::os::unix::fs::PermissionsExt;
    let daemon = Daemon::start();
    std::fs::set_permissions(daemon.folder.path("plain.kdenlive"), PermissionsExt::from_mode(0o640)).unwrap();
    daemon.open("plain").save("out");
    assert_eq!(daemon.folder.path("out.kdenlive").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

/// The codes of eight calls made at once, without the successes; and how many of those there were.
fn race(call: impl Fn() -> Result<Value, Value> + Sync) -> (usize, Vec<Value>) {
    let start = std::sync::Barrier::new(8);
    let mut codes: Vec<_> = std::thread::scope(|scope| {
        let racer = || {
            start.wait();
            call().err().map(|error| error["code"].clone())
        };
        [(); 8].map(|()| scope.spawn(racer)).into_iter().filter_map(|racer| racer.join().unwrap()).collect()
    });
    let winners = 8 - codes.len();
    codes.dedup();
    (winners, codes)
}

#[test]
fn of_racing_edits_or_saves_exactly_one_wins() {
    let daemon = Daemon::start();
    let url = daemon.open("subtitles").url;
    for revision in 0..10 {
        let edit = json!({"expectedRevision": revision, "operations": [op!(ripple_delete, ranges: ranges(&[(0, 1)]))]});
        assert_eq!(race(|| daemon.post(&format!("{url}/edits"), edit.clone())), (1, vec![json!("REVISION_CONFLICT")]));
        let save = json!({"expectedRevision": revision + 1, "path": format!("{revision}.kdenlive")});
        assert_eq!(race(|| daemon.post(&format!("{url}/saves"), save.clone())), (1, vec![json!("ALREADY_EXISTS")]));
        let saved = daemon.open(&revision.to_string());
        assert_eq!((number(&saved.opened["duration"]), saved.cues().len()), (249 - revision, 4));
    }
}

#[test]
fn racing_opens_never_pass_32_sessions() {
    let daemon = Daemon::start();
    let sessions: Vec<_> = (0..29).map(|_| daemon.open("plain")).collect();
    assert_eq!(
        race(|| daemon.post("/v1/sessions", json!({"path": "plain.kdenlive"}))),
        (3, vec![json!("SESSION_LIMIT")])
    );
    sessions[0].close();
    daemon.open("plain");
}
