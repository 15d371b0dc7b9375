//! The list of every kind of source.

use schemars::JsonSchema;
use serde::Deserialize;
use unwedge_input::{BoundedDuration, Invalid, Name, even_if_null, exactly_one_kind};

use crate::source::Source;

/// Makes the enum of kinds, and an item of the config's `sources` with one key for each kind.
macro_rules! source_kinds {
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

            pub fn as_dyn(&self) -> &dyn Source {
                match self {
                    $(Self::$variant(config) => &**config,)*
                }
            }
        }

        #[derive(Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub(crate) struct SourceFields {
            pub name: Name,
            pub interval: Option<BoundedDuration>,
            pub timeout: Option<BoundedDuration>,
            pub shard: Option<u32>,
            $(
                #[serde(rename = $key, default, deserialize_with = "even_if_null")]
                $module: Option<Box<crate::$module::Config>>,
            )*
        }

        impl SourceFields {
            pub fn take_kind(&mut self) -> Result<Kind, Invalid> {
                exactly_one_kind([$(self.$module.take().map(Kind::$variant)),*], &[$($key),*])
            }
        }
    };
}

// The key in the config, a variant, and the module whose `Config` implements `Source`.
source_kinds! {
    "kubernetes" => Kubernetes(kubernetes),
    "rackspaceSpot" => Spot(spot),
    "otcCce" => Cce(cce),
    "files" => Folder(folder),
}
