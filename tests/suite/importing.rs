//! Audio as people have it.

use crate::support::*;

/// A WAV file with one more chunk, of an odd size, before its sound.
fn with_odd_chunk(wav: &[u8]) -> Vec<u8> {
    let at = wav.windows(4).position(|id| id == b"data").unwrap();
    let mut bytes = [&wav[..at], b"note\x03\0\0\0abc\0", &wav[at..]].concat();
    let size = bytes.len() as u32 - 8;
    bytes[4..8].copy_from_slice(&size.to_le_bytes());
    bytes
}

/// Files of a little over 50 frames.
pub fn samples(folder: &Folder) -> Vec<String> {
    folder.copy_in(&repository("fixtures/audio"), "audio");
    let tone = &sound::tone(880.0, 0.5, 51)[..50 * sound::FRAME + 900];
    for (channels, bits) in [(1, 8), (1, 16), (2, 24), (2, 32), (6, 16)] {
        sound::write_wav(&folder.path(&format!("audio/{channels}x{bits}.wav")), tone, channels, bits);
    }
    folder.write("audio/odd.wav", with_odd_chunk(&std::fs::read(folder.path("audio/1x16.wav")).unwrap()));
    folder.names("audio").into_iter().map(|name| format!("audio/{name}")).collect()
}

#[test]
fn every_format_has_its_length_in_whole_frames() {
    let daemon = Daemon::with(&["--ffmpeg", "/no/ffmpeg"]);
    let session = daemon.open("plain");
    for path in samples(&daemon.folder) {
        let imported = session.post("audio", json!({"path": path})).unwrap();
        // Without a header, an MP3 plays its encoder's padding too.
        assert_eq!(imported["durationFrames"], if path.contains("no-header") { 51 } else { 50 }, "{path}");
        assert!(
            list(&session.info()["media"]).iter().any(|it| it["id"] == imported["sourceId"] && it["resource"] == path)
        );
    }
    session.assert_round_trip("out");
}

#[test]
fn a_file_that_is_cut_short_or_corrupt_is_refused() {
    let daemon = Daemon::start();
    let (folder, session) = (&daemon.folder, daemon.open("plain"));
    sound::write_wav(&folder.path("short.wav"), &[0.0; sound::FRAME - 1], 1, 16);
    assert_eq!(session.post("audio", json!({"path": "short.wav"})).unwrap_err()["code"], "INVALID_AUDIO");
    for path in samples(folder).iter().filter(|path| !path.contains("no-header")) {
        let whole = std::fs::read(folder.path(path)).unwrap();
        let noise = (0..whole.len() as u64).map(|seed| Dice(seed).below(256) as u8).collect();
        for (damage, bytes) in [
            ("empty", Vec::new()),
            ("head", whole[..30].to_vec()),
            ("cut", whole[..whole.len() * 4 / 5].to_vec()),
            ("noise", noise),
        ] {
            folder.write(path, bytes);
            let outcome = session.post("audio", json!({"path": path}));
            assert_eq!(
                outcome.err().map(|error| error["code"].clone()),
                Some(json!("INVALID_AUDIO")),
                "{path} {damage}"
            );
        }
    }
    assert_eq!(session.info()["revision"], 0);
}

#[test]
fn a_file_in_the_bin_is_known_under_any_name() {
    let daemon = Daemon::start();
    let (folder, session) = (&daemon.folder, daemon.open("layers"));
    std::fs::hard_link(folder.path("music.ogg"), folder.path("alias.ogg")).unwrap();
    for path in ["music.ogg", "./x/../music.ogg", "alias.ogg", folder.path("music.ogg").to_str().unwrap()] {
        let error = session.post("audio", json!({"path": path})).unwrap_err();
        assert_eq!((&error["code"], &error["sourceId"]), (&json!("DUPLICATE_MEDIA"), &session.source("music.ogg")));
    }
    assert_eq!(
        session.post("media", json!({"paths": ["still.png", "still.png"]})).unwrap_err()["code"],
        "DUPLICATE_MEDIA"
    );
}

#[test]
fn the_stored_path_is_one_that_the_users_kdenlive_finds() {
    let folder = Folder::new();
    let map = format!("--path-map=/home/user/Videos={}", folder.path("").display());
    let daemon = Daemon::spawn(folder.command().arg(map), &folder);
    let with_folder = "<playlist id=\"main_bin\"><property name=\"kdenlive:folder.-1.90\">Last</property>";
    folder.write("film/a.kdenlive", folder.read("plain.kdenlive").replace("<playlist id=\"main_bin\">", with_folder));
    folder.copy_in(&repository("fixtures/audio"), "film/sound & more");
    let session = daemon.open("film/a");
    session.post("media", json!({"paths": ["sound & more/tone.ogg", "/home/user/Videos/music.ogg"]})).unwrap();
    let root = reference::Element::parse(&session.save("out"));
    let new: Vec<_> = root.all("chain").filter(|it| it.property("resource").unwrap().ends_with(".ogg")).collect();
    let stored: Vec<_> =
        new.iter().map(|it| ["resource", "kdenlive:id"].map(|name| it.property(name).unwrap())).collect();
    assert_eq!(stored, [["sound & more/tone.ogg", "91"], ["/home/user/Videos/music.ogg", "92"]]);
}
