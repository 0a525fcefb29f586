//! SubRip files, which Kdenlive wrote before 24.12, and WebVTT files, which are close kin.

use super::{TimedText, Wording, seconds, with_line_feeds};

pub const WORD_JOINER: char = '\u{2060}';

/// Reads SRT or VTT. A cue starts at its line of times, so blank lines and numbers may be missing or doubled.
pub fn parse_cues(text: &str) -> Result<Vec<TimedText>, String> {
    let text = with_line_feeds(text.trim_start_matches('\u{feff}'));
    let lines: Vec<_> = text.lines().map(str::trim).collect();
    let is_vtt = lines.iter().find(|line| !line.is_empty()).is_some_and(|line| line.starts_with("WEBVTT"));
    let is_number = |line: &str| line.parse::<u64>().is_ok();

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
            if names_next { Vec::new() } else { first.to_vec() }
        } else {
            paragraphs.flatten().copied().collect()
        };
        if !is_vtt && numbered && starts.peek().is_some() {
            words.pop_if(|line| is_number(line));
        }
        cues.push(TimedText { text: words.join("\n"), ..cue });
    }
    Ok(cues)
}

/// Also true of a line with a mistyped arrow or time, which must not pass as a cue's words.
fn looks_like_times(line: &str) -> bool {
    let clocks = line.split([' ', '\t', '-', '>', '–', '—']).filter(|word| word.contains([',', '.']));
    let timed = line.starts_with(|c: char| c.is_ascii_digit() || c == '-') && line.contains(':');
    timed && (line.contains("-->") || clocks.filter_map(seconds).count() > 1)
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
            let entities = [("&lt;", "<"), ("&gt;", ">"), ("&nbsp;", "\u{a0}"), ("&amp;", "&")];
            return Some(Piece::Text(
                entities.iter().fold(words.to_owned(), |words, (from, to)| words.replace(from, to)),
            ));
        }
    })
}

pub fn encode(wording: Wording) -> String {
    match wording {
        Wording::Tagged(text) => text.to_owned(),
        Wording::Plain(text) => {
            let broken = ["<", "{", "\\", "&", "--"].iter();
            let text = broken.fold(text.to_owned(), |text, mark| text.replace(mark, &format!("{mark}{WORD_JOINER}")));
            // A blank line would end the cue, and a line of times would start another.
            let guard = |line: &str| line.trim().is_empty() || looks_like_times(line.trim());
            let lines = text.lines().map(|line| if guard(line) { format!("{WORD_JOINER}{line}") } else { line.into() });
            lines.collect::<Vec<_>>().join("\n")
        }
    }
}

pub fn plain(text: &str) -> String {
    let words = pieces(text).filter_map(|piece| if let Piece::Text(words) = piece { Some(words) } else { None });
    words.collect::<String>().replace(WORD_JOINER, "")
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
            "WEBVTT\n\nNOTE a\n\nintro\n00:01.000 --> 00:02.500 line:0\nHello\nthere\n\nend\n00:03.000 --> 00:04.000\n42"
                .to_owned(),
        ] {
            assert_eq!(read(&variant), clean, "{variant:?}");
        }
    }

    #[test]
    fn a_broken_line_of_times_is_named() {
        for broken in [CLEAN.replace("03,000 -->", "03,000 ->"), CLEAN.replace("04,000", "01,000")] {
            assert!(parse_cues(&broken).unwrap_err().starts_with("line 7 "), "{broken}");
        }
    }

    #[test]
    fn plain_text_is_never_markup() {
        let text = "<i>a</i> &amp; {\\b1}\n\n00:00:09,000 --> 00:00:10,000";
        let cues = read(&format!("1\n00:00:01,000 --> 00:00:02,000\n{}\n", encode(Wording::Plain(text))));
        assert_eq!(cues.iter().map(|cue| plain(&cue.2)).collect::<Vec<_>>(), [text]);
    }
}
