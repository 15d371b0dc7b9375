//! A connection to a source for single requests, which the executor uses.

use serde_json::Value;
use unwedge_input::InputText;
use unwedge_net::Failure;

use crate::config::{Kind, SourceConfig};
use crate::request::{Request, Response};
use crate::sender::EventSender;
use crate::{kubernetes, spot};

enum Transport {
    Kubernetes(kubernetes::Api),
    Spot(spot::Session),
}

/// A logged-in connection to a source that can be written to. It never repeats a request.
pub struct Connection {
    transport: Transport,
    /// Only its redactor is used. It sends no events.
    sender: EventSender,
}

impl Connection {
    pub async fn open(config: &SourceConfig) -> Result<Self, Failure> {
        let sender = EventSender::new(&config.name, tokio::sync::mpsc::channel(1).0);
        let transport = match &config.kind {
            Kind::Kubernetes { kubeconfig, context } => Transport::Kubernetes(
                kubernetes::Api::connect(kubeconfig.as_deref(), context.as_deref(), config.timeout).await?,
            ),
            Kind::Spot(spot) => Transport::Spot(spot.log_in(config.timeout, &sender).await?),
            Kind::Cce(_) | Kind::Folder { .. } => return Err(Failure::new("can only be read")),
        };
        Ok(Self { transport, sender })
    }

    /// Gives the response whatever its status.
    pub async fn send(&self, request: &Request) -> Result<Response, Failure> {
        match &self.transport {
            Transport::Kubernetes(api) => api.call(request).await,
            Transport::Spot(session) => session.call(request).await,
        }
    }

    /// Whether the server answers a SelfSubjectAccessReview.
    pub fn has_access_reviews(&self) -> bool {
        matches!(self.transport, Transport::Kubernetes(_))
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
