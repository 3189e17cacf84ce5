//! Compression of responses.

use envoy_types::pb::envoy::config::core::v3::TypedExtensionConfig;
use envoy_types::pb::envoy::extensions::compression::brotli::compressor::v3::Brotli;
use envoy_types::pb::envoy::extensions::compression::gzip::compressor::v3::Gzip;
use envoy_types::pb::envoy::extensions::filters::http::compressor::v3::{Compressor, compressor};
use steerway_model::config::Config;
use steerway_model::config::formats::{Choice, List, OneOf, Toggle};

use crate::envoy::EnvoyRoute;
use crate::filters::{ChainFilter, FilterStage};
use crate::policy::{Policy, listed, size_of_parts};
use crate::proto::{any, uint};

/// A smaller response gains too little.
const MIN_BYTES: u32 = 256;

#[derive(Debug, Clone, PartialEq, Eq, Config)]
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

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Gzip,
    Brotli,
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
        }
    }

    fn filter_name(self) -> String {
        format!("steerway.{}", self.name())
    }

    fn filter(self) -> ChainFilter {
        let library = match self {
            // Envoy's default window of 4 KiB compresses much worse than other servers do.
            Self::Gzip => any(&Gzip { window_bits: uint(15), ..Default::default() }),
            Self::Brotli => any(&Brotli::default()),
        };
        let responses = compressor::ResponseDirectionConfig {
            common_config: Some(compressor::CommonDirectionConfig {
                min_content_length: uint(MIN_BYTES),
                ..Default::default()
            }),
            // A range counts the bytes before compression.
            uncompressible_response_codes: vec![206],
            ..Default::default()
        };
        let config = Compressor {
            compressor_library: Some(TypedExtensionConfig {
                name: self.name().into(),
                typed_config: Some(library),
            }),
            response_direction_config: Some(responses),
            ..Default::default()
        };
        ChainFilter::disabled(FilterStage::Transformation, &self.filter_name(), &config)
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
