//! The list of every kind of sink.

use schemars::JsonSchema;
use serde::Deserialize;
use unwedge_input::{BoundedDuration, FilePath, Invalid, Name, even_if_null, exactly_one_kind};

use crate::kind::SinkKind;

/// Makes the enum of kinds, and an item of the config's `sinks` with one key for each kind.
macro_rules! sink_kinds {
    ($($key:literal => $variant:ident($module:ident),)*) => {
        #[derive(Clone, Debug, PartialEq)]
        pub(crate) enum Kind {
            $($variant(Box<crate::$module::Config>),)*
        }

        impl Kind {
            pub fn key(&self) -> &'static str {
                match self {
                    $(Self::$variant(_) => $key,)*
                }
            }

            pub fn as_dyn(&self) -> &dyn SinkKind {
                match self {
                    $(Self::$variant(config) => &**config,)*
                }
            }
        }

        #[derive(Deserialize, JsonSchema)]
        #[serde(rename_all = "camelCase", deny_unknown_fields)]
        pub(crate) struct SinkFields {
            pub name: Name,
            pub timeout: Option<BoundedDuration>,
            pub ca_file: Option<FilePath>,
            $(
                #[serde(rename = $key, default, deserialize_with = "even_if_null")]
                $module: Option<Box<crate::$module::Config>>,
            )*
        }

        impl SinkFields {
            pub fn take_kind(&mut self) -> Result<Kind, Invalid> {
                exactly_one_kind([$(self.$module.take().map(Kind::$variant)),*], &[$($key),*])
            }
        }
    };
}

// The key in the config, a variant, and the module whose `Config` implements `SinkKind`.
sink_kinds! {
    "webhook" => Webhook(webhook),
    "slack" => Slack(slack),
    "alertmanager" => Alertmanager(alertmanager),
}
