//! Numbers in the words of a message or a report.

/// A whole number with commas between the thousands.
pub fn grouped(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}

/// "1 frame" or "2 frames".
pub fn counted(number: usize, noun: &str) -> String {
    let plural = match noun {
        _ if number == 1 => noun.to_owned(),
        _ if noun.ends_with('s') => format!("{noun}es"),
        _ => noun.strip_suffix('y').map_or(format!("{noun}s"), |stem| format!("{stem}ies")),
    };
    format!("{} {plural}", grouped(number as u64))
}

/// A time in the largest unit of which it has at least two.
pub fn duration(seconds: f64) -> String {
    let units = [(86_400.0, "day"), (3_600.0, "hour"), (60.0, "minute")];
    let (size, unit) =
        units.into_iter().find(|(size, _)| seconds >= 2.0 * size).unwrap_or((1.0, "second"));
    counted((seconds / size).round().max(1.0) as usize, unit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_and_times_read_as_english() {
        assert_eq!(counted(1, "vacancy"), "1 vacancy");
        assert_eq!(counted(12_005, "vacancy"), "12,005 vacancies");
        assert_eq!(counted(2, "class"), "2 classes");
        assert_eq!(duration(100.0), "100 seconds");
        assert_eq!(duration(7300.0), "2 hours");
    }
}
