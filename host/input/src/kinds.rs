//! An item of the config that is of exactly one of several kinds, as a source and a sink are.

/// Makes `Kind`, an enum of the kinds, and a struct that has the given fields and one key for each kind.
///
/// Each kind is written as `"key" => Variant(module)`. That module of the calling crate has a `Config` that implements
/// the given trait.
#[macro_export]
#[allow(clippy::crate_in_macro_def, reason = "the modules are those of the calling crate")]
macro_rules! config_kinds {
    (
        struct $fields:ident { $($field:ident: $type:ty,)* }
        enum Kind: $trait:ident { $($key:literal => $variant:ident($module:ident),)* }
    ) => {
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

            pub fn as_dyn(&self) -> &dyn $trait {
                match self {
                    $(Self::$variant(config) => &**config,)*
                }
            }
        }

        #[derive(serde::Deserialize, schemars::JsonSchema)]
        #[serde(rename_all = "camelCase", deny_unknown_fields)]
        pub(crate) struct $fields {
            $(pub $field: $type,)*
            $(
                #[serde(rename = $key, default, deserialize_with = "unwedge_input::even_if_null")]
                $module: Option<Box<crate::$module::Config>>,
            )*
        }

        impl $fields {
            pub fn take_kind(&mut self) -> Result<Kind, $crate::Invalid> {
                $crate::exactly_one_kind([$(self.$module.take().map(Kind::$variant)),*], &[$($key),*])
            }
        }
    };
}
