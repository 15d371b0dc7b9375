//! Writes results to stdout and errors to stderr.

use std::io::{self, BufWriter, Write};

use anyhow::Context;
use unwedge_input::Diagnostic;

use crate::exit::Exit;
use crate::format::Output;
use crate::terminal::{ALARM, InertJson, inert};

/// More would hide the findings. The JSON output has them all.
const PROBLEMS_SHOWN: usize = 20;

fn print<W: Write>(out: W, write: impl FnOnce(&mut BufWriter<W>) -> io::Result<()>) -> anyhow::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    match write(&mut out).and_then(|()| out.flush()) {
        // The reader has stopped, as `head` does. The exit status still tells the verdict.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        printed => printed.context("cannot write the result"),
    }
}

pub fn print_text(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
    print(anstream::stdout().lock(), |out| write(out))
}

pub fn to_yaml(value: &impl serde::Serialize) -> io::Result<String> {
    serde_saphyr::to_string(&serde_json::to_value(value)?).map_err(io::Error::other)
}

/// Prints a result for a program: as YAML if that was asked for, and else as JSON.
pub fn print_data(output: Output, value: &impl serde::Serialize) -> anyhow::Result<()> {
    // The buffer passes on whole writes, so no character is cut in two.
    print(InertJson(io::stdout().lock()), |out| {
        if output == Output::Yaml {
            return out.write_all(to_yaml(value)?.as_bytes());
        }
        serde_json::to_writer_pretty(&mut *out, value)?;
        writeln!(out)
    })
}

pub fn print_problems(problems: &[Diagnostic]) {
    for problem in problems.iter().take(PROBLEMS_SHOWN) {
        print_error(&problem.to_string());
    }
    if let Some(more @ 1..) = problems.len().checked_sub(PROBLEMS_SHOWN) {
        print_error(&format!("and {more} more, which `-o json` lists"));
    }
}

fn print_error(text: &str) {
    // With stderr closed there is nobody left to tell.
    let _ = writeln!(anstream::stderr(), "{ALARM}error:{ALARM:#} {}", inert(text));
}

/// Reports what kept a command from running at all.
pub fn fail(error: &anyhow::Error) -> Exit {
    print_error(&format!("{error:#}"));
    Exit::Failed
}
