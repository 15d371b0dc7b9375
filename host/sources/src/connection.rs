//! A connection to a source for single requests, which the executor uses.

use serde_json::Value;
use unwedge_input::InputText;
use unwedge_net::Failure;

use crate::config::SourceConfig;
use crate::request::{Request, Response};
use crate::sender::EventSender;
use crate::source::Transport;

/// A logged-in connection to a source that can be written to. It never repeats a request.
pub struct Connection {
    transport: Box<dyn Transport>,
    /// Only its redactor is used. It sends no events.
    sender: EventSender,
}

impl Connection {
    pub async fn open(config: &SourceConfig) -> Result<Self, Failure> {
        let sender = EventSender::new(&config.name, tokio::sync::mpsc::channel(1).0);
        let source = config.kind.as_dyn().writable().ok_or_else(|| Failure::new("can only be read"))?;
        let transport = source.connect(config.settings.timeout, &sender).await?;
        Ok(Self { transport, sender })
    }

    /// Gives the response whatever its status.
    pub async fn send(&self, request: &Request) -> Result<Response, Failure> {
        self.transport.send(request).await
    }

    /// Whether the server answers a SelfSubjectAccessReview.
    pub fn has_access_reviews(&self) -> bool {
        self.transport.has_access_reviews()
    }

    /// The fields of an object that the adapters read, if they can read it. Its credentials are masked from now on.
    pub fn redact(&self, object: &Value) -> Option<Value> {
        let redacted = self.sender.lock().redactor.redact(&InputText::new("", object.to_string()), None);
        serde_json::from_str(&redacted.objects.first()?.json).ok()
    }

    /// Hides the credentials of the login, and of every object that has been redacted.
    pub fn mask(&self, text: &str) -> String {
        self.sender.lock().redactor.mask(text)
    }
}
