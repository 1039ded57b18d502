//! Numbers to and from text.

/// A real number, also with Fortran's `D` for the exponent. It may be infinite or NaN.
pub fn parse_real(text: impl AsRef<[u8]>) -> Option<f64> {
    let text = text.as_ref();
    fast_float2::parse(text).ok().or_else(|| {
        let exponent = |&byte: &u8| if matches!(byte, b'D' | b'd') { b'e' } else { byte };
        fast_float2::parse(text.iter().map(exponent).collect::<Vec<u8>>()).ok()
    })
}

/// A whole number, also as `3.0` or `3e0`, which is how array libraries save one.
pub fn parse_integer(text: impl AsRef<[u8]>) -> Option<i64> {
    let text = text.as_ref();
    if (1..19).contains(&text.len()) && text.iter().all(u8::is_ascii_digit) {
        return Some(text.iter().fold(0, |value, digit| value * 10 + i64::from(digit - b'0')));
    }
    let exact = |value: &f64| value.fract() == 0.0 && value.abs() < 9e15;
    let plain = std::str::from_utf8(text).ok()?.parse().ok();
    plain.or_else(|| parse_real(text).filter(exact).map(|value| value as i64))
}

/// Appends the shortest text that reads back as the same number.
#[inline]
pub fn push_real(out: &mut Vec<u8>, value: f64) {
    let mut buffer = zmij::Buffer::new();
    let text = buffer.format(value).as_bytes();
    out.extend_from_slice(text.strip_suffix(b".0").unwrap_or(text));
}

#[inline]
pub fn push_integer(out: &mut Vec<u8>, value: i64) {
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

/// Numbers with a space between them.
pub fn spaced<'a>(values: impl IntoIterator<Item = &'a f64>) -> String {
    let words: Vec<String> = values.into_iter().map(|value| format!("{:?}", value + 0.0)).collect();
    words.join(" ")
}
