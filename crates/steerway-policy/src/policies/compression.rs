//! Compression of responses.

use envoy_types::pb::envoy::config::core::v3::TypedExtensionConfig;
use envoy_types::pb::envoy::extensions::compression::brotli::compressor::v3::Brotli;
use envoy_types::pb::envoy::extensions::compression::gzip::compressor::v3::Gzip;
use envoy_types::pb::envoy::extensions::compression::zstd::compressor::v3::Zstd;
use envoy_types::pb::envoy::extensions::filters::http::compressor::v3::{self as api, compressor};
use serde::{Deserialize, Serialize};
use steerway_model::config::Config;
use steerway_model::config::formats::{Choice, List, OneOf, Toggle};

use crate::envoy::EnvoyRoute;
use crate::filters::{ChainFilter, FilterInstance, FilterSlot, FilterStage};
use crate::policy::{NoKey, Policy, listed, size_of_parts};
use crate::proto::{any, uint};

/// A smaller response gains too little.
const MIN_BYTES: u32 = 256;

static SLOT: FilterSlot =
    FilterSlot { name: "steerway.compressor", stage: FilterStage::Transformation, varies_by: &[] };

#[derive(Debug, Clone, PartialEq, Eq, Config, Serialize, Deserialize)]
#[config(id = "compression", called = "`compression`")]
pub struct Compression {
    /// The encodings that clients may choose from. Default: gzip and brotli.
    #[key(format = List<OneOf<Encoding>>)]
    pub encodings: Vec<Encoding>,
}

impl Default for Compression {
    fn default() -> Self {
        Self { encodings: vec![Encoding::Gzip, Encoding::Brotli] }
    }
}

impl From<Option<Self>> for Compression {
    fn from(config: Option<Self>) -> Self {
        config.unwrap_or(Self { encodings: Vec::new() })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Encoding {
    Gzip,
    Brotli,
    /// Only for a `Compressor`.
    Zstd,
}

impl Choice for Encoding {
    type Value = Self;

    const WHAT: &str = "an encoding";
    const WORDS: &[(&str, Self)] = &[("gzip", Self::Gzip), ("brotli", Self::Brotli)];
}

impl Encoding {
    fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Brotli => "brotli",
            Self::Zstd => "zstd",
        }
    }

    fn filter_name(self) -> String {
        format!("steerway.{}", self.name())
    }

    fn filter(self) -> ChainFilter {
        ChainFilter::disabled(FilterStage::Transformation, &self.filter_name(), &self.config(MIN_BYTES))
    }

    fn config(self, min_bytes: u32) -> api::Compressor {
        let library = match self {
            // Envoy's default window of 4 KiB compresses much worse than other servers do.
            Self::Gzip => any(&Gzip { window_bits: uint(15), ..Default::default() }),
            Self::Brotli => any(&Brotli::default()),
            Self::Zstd => any(&Zstd::default()),
        };
        let responses = compressor::ResponseDirectionConfig {
            common_config: Some(compressor::CommonDirectionConfig {
                min_content_length: uint(min_bytes),
                ..Default::default()
            }),
            // A range counts the bytes before compression.
            uncompressible_response_codes: vec![206],
            ..Default::default()
        };
        api::Compressor {
            compressor_library: Some(TypedExtensionConfig {
                name: self.name().into(),
                typed_config: Some(library),
            }),
            response_direction_config: Some(responses),
            ..Default::default()
        }
    }
}

/// Compression with one encoding and a threshold of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Compressor {
    pub encoding: Encoding,
    pub min_bytes: u32,
}

impl Policy for Compressor {
    const KEY: &'static str = Compression::KEY;
    const DESCRIPTION: &'static str = Compression::DESCRIPTION;
    const NEEDS_BACKEND: bool = false;
    const HAS_KEY: bool = false;

    type Format = NoKey<Self>;

    fn summary(&self) -> String {
        self.encoding.name().into()
    }

    fn http_filters() -> Vec<ChainFilter> {
        vec![ChainFilter::Slot(&SLOT)]
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        route.use_instance(&SLOT, self, || FilterInstance::of(&self.encoding.config(self.min_bytes)));
    }
}

impl Policy for Compression {
    const KEY: &'static str = "compression";
    const DESCRIPTION: &'static str =
        "Compresses responses of text, such as HTML, JSON and scripts, for clients that accept it.";
    const NEEDS_BACKEND: bool = false;

    type Format = Toggle<Self>;

    fn summary(&self) -> String {
        listed(self.encodings.iter().map(|encoding| encoding.name()))
    }

    fn is_empty(&self) -> bool {
        self.encodings.is_empty()
    }

    fn size(&self) -> usize {
        size_of_parts(self.encodings.iter().map(|encoding| encoding.name().len()))
    }

    fn http_filters() -> Vec<ChainFilter> {
        vec![Encoding::Gzip.filter(), Encoding::Brotli.filter()]
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        let Self { encodings } = self;
        encodings.iter().for_each(|encoding| route.enable_filter(&encoding.filter_name()));
    }
}
