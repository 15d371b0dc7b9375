//! The stream of changes, as server-sent events.

use std::convert::Infallible;

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::{Stream, StreamExt, stream};
use tokio::sync::broadcast;

use super::context::Daemon;
use super::error::{Answer, ApiError};
use crate::state::{Changes, DaemonState, StreamEvent};

/// A quarter of the connections, so that streams leave room for all other requests.
const MOST_STREAMS: usize = 64;

pub async fn subscribe(State(daemon): State<Daemon>) -> Answer<Sse<impl Stream<Item = Result<Event, Infallible>>>> {
    let subscribe =
        |state: &DaemonState| (state.changes.receiver_count() < MOST_STREAMS).then(|| state.changes.subscribe());
    let Some(receiver) = daemon.state.read(subscribe).await? else {
        let message = "too many streams are open. Fix: close one, or poll /v1/findings";
        return Err(ApiError::new(StatusCode::TOO_MANY_REQUESTS, message));
    };
    let events = until_lagged(receiver).flat_map(|batch| {
        stream::iter((0..batch.len()).map(move |at| Event::default().event(batch[at].name).data(&batch[at].json)))
    });
    let opened = stream::iter([Event::default().comment("open")]);
    Ok(Sse::new(opened.chain(events).map(Ok)).keep_alive(KeepAlive::default()))
}

/// A reader that falls behind is told so and cut off, so that it neither holds memory nor misses a change unawares.
fn until_lagged(receiver: broadcast::Receiver<Changes>) -> impl Stream<Item = Changes> {
    stream::unfold(Some(receiver), async |receiver| {
        let mut receiver = receiver?;
        Some(match receiver.recv().await {
            Ok(changes) => (changes, Some(receiver)),
            Err(_) => ([StreamEvent { name: "lagged", json: "{}".into() }].into(), None),
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_reader_that_falls_behind_is_told_so_and_gets_nothing_after_the_gap() {
        let (sender, receiver) = broadcast::channel::<Changes>(1);
        let mut stream = Box::pin(until_lagged(receiver));
        let send = |name| sender.send([StreamEvent { name, json: String::new() }].into()).unwrap();
        send("read");
        assert_eq!(stream.next().await.unwrap()[0].name, "read");
        send("missed");
        send("later");
        assert_eq!(stream.map(|batch| batch[0].name).collect::<Vec<_>>().await, ["lagged"]);
    }
}
