//! The numbers inside a keyframe's value: `-6`, `0 0 50% 50% 1`, `#ff8000`, or a JSON spline.

use std::ops::Range;

use crate::time::decimal;

pub fn components(value: &str) -> Vec<f64> {
    match colour_digits(value) {
        Some(digits) => {
            let channel = |at| u8::from_str_radix(&digits[at..at + 2], 16).ok().map(f64::from);
            (0..digits.len()).step_by(2).filter_map(channel).collect()
        }
        None => numbers(value).filter_map(|place| decimal(&value[place])).collect(),
    }
}

/// `value` with other numbers in place of its own.
pub fn with_components(value: &str, components: &[f64]) -> String {
    if let Some(digits) = colour_digits(value) {
        let prefix = value[..value.len() - digits.len()].to_owned();
        return components.iter().fold(prefix, |colour, channel| colour + &format!("{:02x}", *channel as u8));
    }
    let (mut text, mut copied) = (String::new(), 0);
    for (place, number) in numbers(value).zip(components) {
        text += &value[copied..place.start];
        text += &number_text(*number);
        copied = place.end;
    }
    text + &value[copied..]
}

/// Six decimals at most, and never an exponent.
pub fn number_text(number: f64) -> String {
    match format!("{number:.6}").trim_end_matches('0').trim_end_matches('.') {
        "-0" => "0".to_owned(),
        text => text.to_owned(),
    }
}

fn colour_digits(value: &str) -> Option<&str> {
    let digits = value.strip_prefix('#').or_else(|| value.strip_prefix("0x"))?;
    (matches!(digits.len(), 6 | 8) && digits.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(digits)
}

fn numbers(value: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = value.as_bytes();
    let is_word = bytes.first().is_some_and(u8::is_ascii_alphabetic);
    // Old projects write decimal commas, but geometries and JSON separate numbers with them.
    let point = if value.contains(['.', ':', '[']) { b'.' } else { b',' };
    let digit = move |at: usize| bytes.get(at).is_some_and(u8::is_ascii_digit);
    let mut at = if is_word { bytes.len() } else { 0 };
    std::iter::from_fn(move || {
        let start = (at..bytes.len()).find(|&at| digit(at) || (bytes[at] == b'-' && digit(at + 1)))?;
        at = start + 1;
        loop {
            match bytes.get(at..).unwrap_or_default() {
                [b'0'..=b'9', ..] => at += 1,
                [sign, b'0'..=b'9', ..] if *sign == point => at += 2,
                [b'e', b'-' | b'+', b'0'..=b'9', ..] => at += 3,
                _ => return Some(start..at),
            }
        }
    })
    .filter(|place| decimal(&value[place.clone()]).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_found_in_every_notation() {
        assert_eq!(components("-10 20,5 1,000000"), [-10.0, 20.5, 1.0]);
        assert_eq!(components("0%/5%:100%x50%:80"), [0.0, 5.0, 100.0, 50.0, 80.0]);
        assert_eq!(components("[[0.5,1e-3]]"), [0.5, 0.001]);
        assert_eq!(components("#ff8000"), [255.0, 128.0, 0.0]);
        assert_eq!(components("luma01"), [0.0; 0]);
    }

    #[test]
    fn the_notation_is_kept() {
        assert_eq!(with_components("0% 0% 1", &[12.5, -0.000_000_1, 100.0]), "12.5% 0% 100");
        assert_eq!(with_components("0xff0000ff", &[1.0, 2.0, 300.0, -4.0]), "0x0102ff00");
    }
}
