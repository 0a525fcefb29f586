//! SubRip files, which Kdenlive wrote before 24.12, and WebVTT files, which are close kin.

use super::{TimedText, Wording, seconds, with_line_feeds};

pub const WORD_JOINER: char = '\u{2060}';
/// As in ASS, which SRT players turn cues into.
const LINE_BREAK: &str = "\\N";
const ENTITIES: [(&str, &str); 9] = [
    ("&lt;", "<"),
    ("&gt;", ">"),
    ("&quot;", "\""),
    ("&apos;", "'"),
    ("&#39;", "'"),
    ("&nbsp;", "\u{a0}"),
    ("&lrm;", "\u{200e}"),
    ("&rlm;", "\u{200f}"),
    ("&amp;", "&"),
];

/// Reads SRT or VTT. A cue starts at its line of times, so blank lines and numbers may be missing or doubled.
pub fn parse_cues(text: &str) -> Result<Vec<TimedText>, String> {
    let text = with_line_feeds(text);
    // Joined files have a byte order mark in the middle, and right-to-left ones a mark before their times.
    let is_blank = |c: char| c.is_whitespace() || c.is_control() || c == '\u{feff}';
    let unmarked = |line| {
        Some(str::trim_matches(line, ['\u{200e}', '\u{200f}'])).filter(|it| looks_like_times(it) || is_number(it))
    };
    let lines: Vec<_> =
        text.lines().map(|line| line.trim_matches(is_blank)).map(|line| unmarked(line).unwrap_or(line)).collect();
    let is_vtt = lines.iter().find(|line| !line.is_empty()).is_some_and(|line| line.starts_with("WEBVTT"));

    let mut cues = Vec::new();
    let mut starts = (0..lines.len()).filter(|&index| looks_like_times(lines[index])).peekable();
    let numbered = starts.peek().is_some_and(|&first| lines[..first].iter().any(|line| is_number(line)));
    if starts.peek().is_none() && !is_vtt && lines.iter().any(|line| !line.is_empty()) {
        return Err("it has no line of times, such as 00:00:01,000 --> 00:00:02,500".to_owned());
    }
    while let Some(index) = starts.next() {
        let cue = times(lines[index]).ok_or_else(|| {
            format!("line {} is not two times in order, as in 00:00:01,000 --> 00:00:02,500", index + 1)
        })?;
        let below = &lines[index + 1..starts.peek().copied().unwrap_or(lines.len())];
        let mut paragraphs = below.split(|line| line.is_empty()).filter(|paragraph| !paragraph.is_empty());
        let mut words: Vec<_> = if is_vtt {
            // What follows a cue's first paragraph is a note or the next cue's name.
            let first = paragraphs.next().unwrap_or_default();
            let names_next = starts.peek().is_some() && below.first() == Some(&"") && below.ends_with(first);
            let is_note = below.first() == Some(&"") && first.first().is_some_and(|line| line.starts_with("NOTE"));
            if names_next || is_note { Vec::new() } else { first.to_vec() }
        } else {
            paragraphs.flatten().copied().collect()
        };
        // The next cue's number or, at the end, that of a cue that was never written.
        let stands_alone = words.len() > 1
            && below.rsplit(|line| line.is_empty()).find(|it| !it.is_empty()).is_some_and(|it| it.len() == 1);
        if !is_vtt
            && numbered
            && (starts.peek().is_some() || (stands_alone && words.last() == Some(&&*(cues.len() + 2).to_string())))
        {
            words.pop_if(|line| is_number(line));
        }
        cues.push(TimedText { text: words.join("\n"), ..cue });
    }
    Ok(cues)
}

fn is_number(line: &str) -> bool {
    line.parse::<u64>().is_ok()
}

/// Also true of a line with a mistyped arrow or time, which must not pass as a cue's words.
fn looks_like_times(line: &str) -> bool {
    let is_clock = |side: &str| side.matches(':').count() >= 2 && !side.contains(char::is_alphabetic);
    let sides = line.split_once(['-', '–', '—', '→']);
    let timed = line.starts_with(|c: char| c.is_ascii_digit() || c == '-') && line.contains(':');
    let clocks = line.split([' ', '\t', '-', '>', '–', '—']).filter(|word| word.contains([',', '.']));
    // Two short clocks without an arrow, such as lap times, are words.
    let has_two = clocks.filter_map(seconds).count() > 1 && (line.contains('>') || line.matches(':').count() >= 4);
    timed && (line.contains("-->") || has_two || sides.is_some_and(|(start, end)| is_clock(start) && is_clock(end)))
}

fn times(line: &str) -> Option<TimedText> {
    let (start, rest) = line.split_once("-->")?;
    let end = rest.split_whitespace().next()?;
    let (times, settings) = line.split_at(line.len() - rest.trim_start().len() + end.len());
    let (start, end) = (seconds(start)?, seconds(end)?);
    (start <= end).then(|| TimedText {
        start,
        end,
        layer: 0,
        times: times.to_owned(),
        before_times: String::new(),
        after_times: format!("{settings}\n"),
        text: String::new(),
    })
}

pub enum Piece<'a> {
    Text(String),
    Emphasis {
        letter: char,
        on: bool,
    },
    /// ASS commands, which SRT players obey too.
    Override(&'a str),
}

/// Splits text at its tags. Tags for fonts, voices and karaoke are dropped.
pub fn pieces(mut text: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        loop {
            if let Some((tag, after)) = text.strip_prefix('<').and_then(|rest| rest.split_once('>')) {
                let name = tag.trim_start_matches('/').split([' ', '.']).next().unwrap_or_default().to_lowercase();
                if let ("b" | "i" | "u" | "s", Some(letter)) = (&*name, name.chars().next()) {
                    text = after;
                    return Some(Piece::Emphasis { letter, on: !tag.starts_with('/') });
                }
                if ["font", "c", "v", "lang", "ruby", "rt"].contains(&&*name) || seconds(tag).is_some() {
                    text = after;
                    continue;
                }
            }
            if let Some(end) = text.starts_with("{\\").then(|| text.find('}')).flatten() {
                let (commands, after) = text.split_at(end + 1);
                if !commands.contains('\n') {
                    text = after;
                    return Some(Piece::Override(commands));
                }
            }
            let first = text.chars().next()?.len_utf8();
            let (words, after) = text.split_at(text[first..].find(['<', '{']).map_or(text.len(), |at| at + first));
            text = after;
            return Some(Piece::Text(
                ENTITIES.iter().fold(words.to_owned(), |words, (from, to)| words.replace(from, to)),
            ));
        }
    })
}

pub fn encode(wording: Wording) -> String {
    let literal = |text: &str| {
        let marks = ["<", "{", "\\", "&", "--"].iter();
        marks.fold(text.to_owned(), |text, mark| text.replace(mark, &format!("{mark}{WORD_JOINER}")))
    };
    let piece = |piece| match piece {
        Piece::Text(text) => literal(&text),
        Piece::Emphasis { letter, on } => format!("<{}{letter}>", if on { "" } else { "/" }),
        Piece::Override(commands) => commands.to_owned(),
    };
    let text = match wording {
        Wording::Plain(text) => literal(text),
        Wording::Tagged(text) => pieces(text).map(piece).collect(),
    };
    // Kdenlive 26.08 keeps only the first line of a cue when it converts the file.
    let line = text.lines().collect::<Vec<_>>().join(LINE_BREAK);
    if looks_like_times(line.trim()) { format!("{WORD_JOINER}{line}") } else { line }
}

pub fn plain(text: &str) -> String {
    let words = pieces(text).filter_map(|piece| if let Piece::Text(words) = piece { Some(words) } else { None });
    words.collect::<String>().replace(LINE_BREAK, "\n").replace(WORD_JOINER, "")
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str = "1\n00:00:01,000 --> 00:00:02,500\nHello\nthere\n\n2\n00:00:03,000 --> 00:00:04,000\n42\n";

    fn read(text: &str) -> Vec<(f64, f64, String)> {
        parse_cues(text).unwrap().into_iter().map(|cue| (cue.start, cue.end, cue.text)).collect()
    }

    #[test]
    fn files_as_people_save_them_read_like_clean_ones() {
        let clean = read(CLEAN);
        assert_eq!(clean, [(1.0, 2.5, "Hello\nthere".into()), (3.0, 4.0, "42".into())]);
        for variant in [
            format!("\u{feff}{CLEAN}"),
            format!("\n\n{CLEAN}\n\n\n"),
            CLEAN.replace('\n', "\r\n"),
            CLEAN.replace('\n', "\r"),
            CLEAN.replace('\n', " \n"),
            CLEAN.replace('\n', "\n\n"),
            CLEAN.replace("\n\n", "\n"),
            CLEAN.replace(',', "."),
            CLEAN.replace(" --> ", "-->"),
            CLEAN.replace("\n2\n", "\n\u{feff}2\n\u{200e}"),
            format!("{CLEAN}\n3\n\u{1a}"),
            "WEBVTT\n\nNOTE a\n\nintro\n00:01.000 --> 00:02.500 line:0\nHello\nthere\n\nend\n00:03.000 --> 00:04.000\n42"
                .to_owned(),
        ] {
            assert_eq!(read(&variant), clean, "{variant:?}");
        }
    }

    #[test]
    fn a_broken_line_of_times_is_named() {
        for broken in [
            CLEAN.replace("03,000 -->", "03,000 ->"),
            CLEAN.replace("04,000", "01,000"),
            CLEAN.replace("03,000 -->", "03,000"),
            CLEAN.replace("00:00:03,000 --> 00:00:04,000", "00:03.000 -> 00:04.000"),
            CLEAN.replace("00:00:03,000 --> 00:00:04,000", "00: 00: 03 -> 00: 00: 04"),
        ] {
            assert!(parse_cues(&broken).unwrap_err().starts_with("line 7 "), "{broken}");
        }
    }

    #[test]
    fn only_words_are_words() {
        let vtt = "WEBVTT\n\n00:01.000 --> 00:02.000\n\nNOTE check\n\n00:03.000 --> 00:04.000\n1:23.45 - 1:24.10";
        assert_eq!(read(vtt), [(1.0, 2.0, String::new()), (3.0, 4.0, "1:23.45 - 1:24.10".into())]);
        assert_eq!(encode(Wording::Tagged("<i>it&#39;s</i><00:00:00.480><c> so</c>\nnew")), "<i>it's</i> so\\Nnew");
    }

    #[test]
    fn plain_text_is_never_markup() {
        let text = "<i>a</i> &amp; {\\b1}\n\n00:00:09,000 --> 00:00:10,000";
        let cues = read(&format!("1\n00:00:01,000 --> 00:00:02,000\n{}\n", encode(Wording::Plain(text))));
        assert_eq!(cues.iter().map(|cue| plain(&cue.2)).collect::<Vec<_>>(), [text]);
    }
}
