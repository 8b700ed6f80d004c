//! lit's boolean expressions over features: `vulkan && !(system-windows || gpu-{{.*}})`.

use regex::bytes::RegexBuilder;

const MAX_NESTING: usize = 100;

pub(crate) fn evaluate(text: &str, features: &[String]) -> Result<bool, String> {
    let mut parser = Parser {
        rest: text,
        features,
        depth: 0,
    };
    let value = parser.any()?;
    match parser.rest.trim() {
        "" => Ok(value),
        _ => Err(parser.expected("`&&` or `||`")),
    }
}

struct Parser<'a> {
    rest: &'a str,
    features: &'a [String],
    depth: usize,
}

impl Parser<'_> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        let rest = self.rest.strip_prefix(token);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn expected(&self, what: &str) -> String {
        match self.rest {
            "" => format!("the condition ends where {what} should be"),
            rest => format!("expected {what} at `{rest}`"),
        }
    }

    fn any(&mut self) -> Result<bool, String> {
        let mut value = self.all()?;
        while self.eat("||") {
            value |= self.all()?;
        }
        Ok(value)
    }

    fn all(&mut self) -> Result<bool, String> {
        let mut value = self.operand()?;
        while self.eat("&&") {
            value &= self.operand()?;
        }
        Ok(value)
    }

    fn operand(&mut self) -> Result<bool, String> {
        let mut negated = false;
        while self.eat("!") {
            negated = !negated;
        }
        if !self.eat("(") {
            return Ok(self.feature()? != negated);
        }
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(format!(
                "the condition is nested more than {MAX_NESTING} deep"
            ));
        }
        let value = self.any()?;
        self.depth -= 1;
        if self.eat(")") {
            Ok(value != negated)
        } else {
            Err(self.expected("`)`"))
        }
    }

    fn feature(&mut self) -> Result<bool, String> {
        let start = self.rest;
        loop {
            self.rest = self
                .rest
                .trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "-+=._".contains(c));
            match self
                .rest
                .strip_prefix("{{")
                .and_then(|regex| regex.split_once("}}"))
            {
                Some((_, rest)) => self.rest = rest,
                None => break,
            }
        }
        match &start[..start.len() - self.rest.len()] {
            "" => Err(self.expected("a feature")),
            "true" => Ok(true),
            name if name.contains("{{") => matches_any(name, self.features),
            name => Ok(self.features.iter().any(|feature| feature == name)),
        }
    }
}

/// Whether `pattern`, a name with `{{regex}}` parts, matches all of some feature.
fn matches_any(pattern: &str, features: &[String]) -> Result<bool, String> {
    let mut whole = String::from("^");
    let mut rest = pattern;
    while let Some((literal, after)) = rest.split_once("{{") {
        let (part, after) = after.split_once("}}").unwrap_or((after, ""));
        whole.extend([&regex::escape(literal), "(?:", part, ")"]);
        rest = after;
    }
    whole.extend([&regex::escape(rest), "$"]);
    // Without Unicode, `\d` and `\w` need no tables.
    let regex = RegexBuilder::new(&whole).unicode(false).build();
    let regex = regex.map_err(|error| format!("`{pattern}` is no pattern: {error}"))?;
    Ok(features.iter().any(|name| regex.is_match(name.as_bytes())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operators_bind_as_in_lit() {
        let features = ["a".to_owned(), "target=x86-64".to_owned()];
        for (text, value) in [
            ("a", true),
            ("true && !false", true),
            ("a || b && c", true),
            ("(a || b) && c", false),
            ("!!a && !(b)", true),
            ("target={{arm|x86}}-{{\\d+}}", true),
            ("target={{x86}}", false),
            ("target.{{.*}}", false),
        ] {
            assert_eq!(evaluate(text, &features), Ok(value), "{text}");
        }
    }

    #[test]
    fn malformed_conditions_are_refused() {
        for text in [
            "",
            "a b",
            "a &&",
            "(a",
            "a & b",
            "*",
            "{{(}}",
            &"(".repeat(100_000),
        ] {
            assert!(evaluate(text, &[]).is_err(), "{text}");
        }
    }
}
