//! `--format json`: libtest's events, one on each line. A failure also has its `file` and `line`.

use std::fs::File;
use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use libtest_mimic::Conclusion;
use serde_json::{Value, json};

use super::results::{TestOutcome, TestResult};
use crate::report::diagnostic::{Diagnostic, Result};

pub(super) struct Events {
    out: Mutex<Box<dyn Write + Send>>,
    error: Mutex<Option<io::Error>>,
}

impl Events {
    /// They go to `logfile`, or else to standard output.
    pub(super) fn new(logfile: Option<&str>) -> Result<Self> {
        let out: Box<dyn Write + Send> = match logfile {
            Some(path) => {
                Box::new(File::create(path).map_err(|it| Diagnostic::io("write", path, &it))?)
            }
            None => Box::new(io::stdout()),
        };
        Ok(Self {
            out: Mutex::new(out),
            error: Mutex::default(),
        })
    }

    fn emit(&self, kind: &str, fields: &[(&str, Value)]) {
        let fields = fields
            .iter()
            .map(|(key, value)| format!(r#", "{key}": {value}"#));
        let line = format!("{{ \"type\": \"{kind}\"{} }}\n", fields.collect::<String>());
        let mut out = self.out.lock().unwrap_or_else(PoisonError::into_inner);
        if let Err(error) = out.write_all(line.as_bytes()) {
            *self.error.lock().unwrap_or_else(PoisonError::into_inner) = Some(error);
        }
    }

    pub(super) fn suite_started(&self, count: usize) {
        self.emit(
            "suite",
            &[("event", json!("started")), ("test_count", json!(count))],
        );
    }

    pub(super) fn test_started(&self, name: &str) {
        self.emit(
            "test",
            &[("event", json!("started")), ("name", json!(name))],
        );
    }

    /// `explanation` is that of a failure.
    pub(super) fn test_ended(&self, record: &TestResult, explanation: &str, with_time: bool) {
        let mut fields = vec![("name", json!(record.name))];
        match &record.outcome {
            TestOutcome::Passed(_) | TestOutcome::FailedAsExpected => {
                fields.push(("event", json!("ok")))
            }
            TestOutcome::Skipped(reason) => {
                fields.extend([("event", json!("ignored")), ("message", json!(reason))])
            }
            TestOutcome::Failed(failure) => {
                let (file, line) = record.place_of(failure);
                fields.extend([
                    ("event", json!("failed")),
                    ("stdout", json!(format!("Error: \"{explanation}\"\n"))),
                    ("message", json!(failure.message())),
                    ("file", json!(file.to_string_lossy())),
                    ("line", json!(line)),
                ]);
            }
        }
        fields.extend(with_time.then(|| ("exec_time", json!(record.time.as_secs_f64()))));
        self.emit("test", &fields);
    }

    /// Fails if an event could not be written, other than to a closed pipe.
    pub(super) fn suite_ended(&self, conclusion: &Conclusion, time: Duration) -> Result<()> {
        let fields = [
            (
                "event",
                json!(if conclusion.has_failed() {
                    "failed"
                } else {
                    "ok"
                }),
            ),
            ("passed", json!(conclusion.num_passed)),
            ("failed", json!(conclusion.num_failed)),
            ("ignored", json!(conclusion.num_ignored)),
            ("measured", json!(conclusion.num_measured)),
            ("filtered_out", json!(conclusion.num_filtered_out)),
            ("exec_time", json!(time.as_secs_f64())),
        ];
        self.emit("suite", &fields);
        let error = self
            .error
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .take();
        match error.filter(|error| error.kind() != io::ErrorKind::BrokenPipe) {
            Some(error) => Err(Diagnostic::io("write", "the results", &error)),
            None => Ok(()),
        }
    }
}
