//! Times, which are seconds since 1970 throughout.

/// A time as UTC, in strftime's notation.
pub fn format_time(seconds: i64, format: &str) -> String {
    jiff::Timestamp::from_second(seconds)
        .unwrap_or_default()
        .strftime(format)
        .to_string()
}
