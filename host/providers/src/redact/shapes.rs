//! Masks what looks like a credential, whether or not any object held it.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

pub(crate) const MASK: &str = "***";

/// No name in Kubernetes has capitals, and no word is this long. An API token is both.
fn is_random(word: &str) -> bool {
    let has = |test: fn(&u8) -> bool| word.bytes().filter(test).count() >= 3;
    (32..=128).contains(&word.len())
        && has(u8::is_ascii_uppercase)
        && has(u8::is_ascii_lowercase)
        && has(u8::is_ascii_digit)
}

pub(crate) fn mask_by_shape(text: String) -> String {
    static SHAPES: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let key =
            r"(?:password|passwd|token|(?:access|secret|api|private)[-_]?key|client[-_]?secret|signature|credential)";
        let shapes = [
            format!(r#"(?i:((?:{key}\\?["']?\s*[:=]|secret\\?["']\s*:|secret=)\s*\\?["'])[^"']+)"#),
            format!(r#"(?i:((?:{key}|secret|[?&]sig)=)[^\s"',;&]+)"#),
            // After a bare colon, a plain word is more likely prose: "bad token: expired".
            format!(r#"(?i:({key}:\s*|\b(?:bearer|basic) )[a-z]*[^a-z\s"',;.:)][^\s"',;]*)"#),
            r"(://[^/\s:@]+:)[^/\s@]+".into(),
            r"\b([a-z0-9]{6}\.)[a-z0-9]{16}\b".into(),
            r"\b()eyJ[\w-]{8,}\.[\w.-]*".into(),
        ];
        Regex::new(&shapes.join("|")).ok()
    });
    // Every shape has one of these, and most texts have none. The expression is slow to build and to run.
    let has_scheme = |word: &str| ["bearer", "basic"].iter().any(|scheme| word.to_ascii_lowercase().ends_with(scheme));
    let has_token = |rest: &str| rest.bytes().take_while(u8::is_ascii_alphanumeric).count() == 16;
    let may_have_one = text.contains([':', '='])
        || text.contains("eyJ")
        || text.split('.').skip(1).any(has_token)
        || text.split(' ').any(has_scheme);
    let keep_lead = |found: &Captures<'_>| {
        let lead = found.iter().skip(1).flatten().next().map_or("", |lead| lead.as_str());
        format!("{lead}{MASK}")
    };
    let text = if may_have_one {
        SHAPES.as_ref().map_or_else(|| MASK.into(), |shapes| shapes.replace_all(&text, keep_lead).into_owned())
    } else {
        text
    };
    let random: Vec<_> = text
        .split(|character: char| !character.is_ascii_alphanumeric())
        .filter(|word| is_random(word))
        .map(str::to_owned)
        .collect();
    random.iter().fold(text, |text, word| text.replace(word, MASK))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shapes_of_credentials_are_masked_and_prose_is_not() {
        for (text, masked) in [
            (r#"{"password": "open sesame", "user": "a"}"#, r#"{"password": "***", "user": "a"}"#),
            (r#"{"secret":"sesame"} secret=sesame"#, r#"{"secret":"***"} secret=***"#),
            ("GET /x?token=abc&page=2", "GET /x?token=***&page=2"),
            ("GET /blob?sv=1&sig=a%2Bb&sp=r", "GET /blob?sv=1&sig=***&sp=r"),
            ("X-Auth-Token: MIIE3gYJ", "X-Auth-Token: ***"),
            ("sent Bearer abc123", "sent Bearer ***"),
            ("https://admin:sesame@proxy/x", "https://admin:***@proxy/x"),
            ("join with abcdef.0123456789abcdef failed", "join with abcdef.*** failed"),
            ("got eyJhbGciOiJSUzI1NiJ9.e30.c2ln back", "got *** back"),
            ("refused jEheVytlAoFl7F8MqUQ7jAo2hOXASztX0cRr4 twice", "refused *** twice"),
        ] {
            assert_eq!(mask_by_shape(text.into()), masked);
        }
        for prose in [
            "bad token: expired, basic checks failed",
            r#"failed to get secret: "md-0-bootstrap" not found"#,
            "InsufficientFreeAddressesInSubnetOfEC2 in subnet-0a1b2c3d4e5f60718293a4b5c6d7e8f90",
        ] {
            assert_eq!(mask_by_shape(prose.into()), prose);
        }
    }
}
