use jiff::Timestamp;
use unwedge_engine::{Engine, History};
use unwedge_guard::Desk;
use unwedge_input::Problem;
use unwedge_providers::{Event, Fleet};

use crate::args::Replay;
use crate::config::Config;
use crate::exit::Exit;
use crate::monitor::Monitor;
use crate::report::{Report, Timeline};
use crate::{check, policies};

pub fn run(replay: &Replay, config: Config) -> anyhow::Result<Exit> {
    let (policies, mut problems) = policies::load(&replay.policies.paths, config.limits)?;
    let source = check::open(&replay.file)?;
    let engine = Engine::new(policies, History::default(), Desk::pretending(config.rules));
    let mut monitor = Monitor { fleet: Fleet::new(config.providers), engine };
    let mut timeline = Timeline::default();
    let mut clock = None::<Timestamp>;
    for (line, text) in (1..).zip(source.lines()) {
        let mut complain = |problem| problems.push(Problem { file: source.name().into(), line: Some(line), ..problem });
        let (at, event) = match Event::from_line(text) {
            Ok(Some((at, _))) if replay.until.is_some_and(|until| at > until) => break,
            Ok(Some(read)) => read,
            Ok(None) => continue,
            Err(problem) => {
                // Nothing after it can be trusted: the line that is lost may be the one that ends a fault.
                complain(problem);
                break;
            }
        };
        match clock {
            Some(last) if at < last => {
                let problem = Problem::new("", "is before the time of the event above it", "sort the lines by time");
                complain(Problem { field: Some("at".into()), ..problem });
                break;
            }
            Some(last) if at > last => monitor.advance(last, |world, entries| timeline.add(world, &entries)),
            _ => {}
        }
        clock = Some(at);
        monitor.fleet.apply(&event).into_iter().for_each(&mut complain);
    }
    let is_whole = problems.iter().all(|problem| problem.file != source.name());
    let end = replay.until.filter(|_| is_whole).or(clock);
    for now in clock.into_iter().chain(end) {
        monitor.advance(now, |world, entries| timeline.add(world, &entries));
    }
    if let Some(next) = monitor.engine.next_deadline().filter(|_| replay.until.is_none()) {
        timeline.note =
            Some(format!("The recording ends before the next deadline, at {next:.0}. `--until` runs the clock on."));
    }
    timeline.close(monitor.engine.desk_mut());
    if monitor.fleet.objects == 0 && is_whole {
        let fix = "supply what `unwedge run --record` wrote, and an `--until` after its first event";
        problems.push(Problem::new(source.name(), "holds no object that unwedge recognises", fix));
    }
    let (judgements, Fleet { objects, ignored, .. }) = (monitor.judgements(), &monitor.fleet);
    let (world, now) = (monitor.engine.world(), end.unwrap_or_default());
    Report { world, judgements, now, objects: *objects, ignored: ignored.clone(), problems, timeline: Some(timeline) }
        .finish(replay.format.output)
}
