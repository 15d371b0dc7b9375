//! What a person has said holds until that person, or one who knows of it, says otherwise.

use rustix::process::Signal;
use serde_json::json;

use crate::daemon::with_pool;
use crate::fixtures::config;

#[test]
fn pauses_stack_and_each_person_ends_their_own() {
    let mut daemon = with_pool(90);
    daemon.start("--files in").ask(["pause", "--by", "first", "--reason", "etcd migration"]).exits(0);
    daemon.ask(["pause", "--by", "second", "--reason", "a test"]).exits(0).prints(&["first", "etcd migration"]);
    daemon.end(Signal::KILL);
    daemon.start("--files in").ask(["resume", "--by", "third"]).complains("paused by first and second");
    daemon.ask(["resume", "--by", "second"]).exits(0).prints(&["another holds", "etcd migration"]);
    assert_eq!(daemon.json("/v1/actions")["pause"]["by"], "first");
    daemon.ask(["pause", "--by", "second", "--reason", "again"]).exits(0);
    daemon.ask(["resume", "--by", "third", "--all"]).exits(0).prints(&["may start again"]);
    assert_eq!(daemon.json("/v1/actions")["pauses"], json!([]));
}

#[test]
fn a_silence_outlasts_the_renaming_of_its_source() {
    let mut daemon = with_pool(90);
    let named = |name: &str| config(&format!("sources: [{{name: {name}, files: {{path: in}}}}]"));
    daemon.write("config.yaml", named("prod"));
    daemon.start("--config config.yaml").reaches("wedge", "p", "wedged not-registered");
    daemon.ask(["silence", "p", "--for", "4h", "--reason", "maintenance"]).exits(0);
    daemon.write("config.yaml", named("prod-eu"));
    let page = daemon.expect("/v1/findings?policy=wedge&subject=p&source=prod-eu", |it| it["findings"][0].is_object());
    assert_eq!(page["findings"][0]["silence"]["reason"], "maintenance");
}
